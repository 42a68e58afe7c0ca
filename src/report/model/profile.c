#include "report/model/profile.h"

static bool precedes(ResultWay left, ResultWay right) {
  return left.branch != right.branch ? left.branch < right.branch
                                     : left.successor < right.successor;
}

bool record_has_value(const Layout *layout, const Record *record) {
  for (unsigned i = 0; i < layout->metrics.count; i++)
    if (record->values[i])
      return true;
  return layout->level && record->history;
}

void ways_add(Ways *ways, ResultWay added) {
  size_t low = 0;
  for (size_t high = ways->count; low < high;) {
    size_t middle = (low + high) / 2;
    if (precedes(ways->items[middle], added))
      low = middle + 1;
    else
      high = middle;
  }
  if (low < ways->count && !precedes(added, ways->items[low])) {
    ways->items[low].count += added.count;
    return;
  }
  vector_push(ways, added);
  memmove(ways->items + low + 1, ways->items + low, (ways->count - 1 - low) * sizeof(ResultWay));
  ways->items[low] = added;
}

Profile profile_create(const Layout *layout, unsigned value_count) {
  return (Profile){
      layout,
      {sizeof(Location), .item_size = sizeof(Location)},
      {offsetof(Path, number), .item_size = sizeof(Path)},
      {offsetof(Record, present), .item_size = sizeof(Record) + value_count * sizeof(uint64_t)},
      .line_sets = line_sets_create()};
}

void profile_finish(Profile *profile) {
  pool_finish(&profile->locations);
  pool_finish(&profile->paths);
  pool_finish(&profile->records);
  pool_finish(&profile->line_sets);
  FOR_EACH (ways, &profile->ways)
    vector_finish(ways);
  vector_finish(&profile->ways);
  vector_finish(&profile->histories);
}

void profile_widen(Profile *profile) {
  Pool wider = profile_create(profile->layout, profile->layout->metrics.count).records;
  if (wider.item_size == profile->records.item_size)
    return;
  FOR_EACH_IN_POOL (Record, record, &profile->records)
    memcpy(pool_get(&wider, record), record, profile->records.item_size);
  pool_finish(&profile->records);
  profile->records = wider;
}

const Path *profile_path(Profile *profile, const Path *caller, const Location *location) {
  size_t count = profile->paths.count;
  Path *path =
      pool_get(&profile->paths, &(Path){caller, pool_get(&profile->locations, location), 0});
  if (profile->paths.count != count)
    path->number = count;
  return path;
}

const Path *profile_find_path(const Profile *profile, const Path *caller,
                              const Location *location) {
  return pool_find(&profile->paths, &(Path){caller, pool_find(&profile->locations, location), 0});
}

Record *profile_record(Profile *profile, const Path *path, const Owner *owner) {
  return pool_get(&profile->records, &(Record){path, .owner = owner});
}

void profile_add_way(Profile *profile, Record *record, ResultWay way) {
  if (profile->layout->level)
    return;
  if (!record->ways) {
    vector_push(&profile->ways, (Ways){0});
    record->ways = (uint32_t)profile->ways.count;
  }
  ways_add(&profile->ways.items[record->ways - 1], way);
}

void profile_add_history(Profile *profile, Record *record, ResultSeries history) {
  if (!profile->layout->level || !history.count)
    return;
  if (!record->history) {
    vector_push(&profile->histories, (History){0});
    record->history = (uint32_t)profile->histories.count;
  }
  for (size_t i = 0; i < history.count && i < HISTORY_MOMENTS; i++)
    profile->histories.items[record->history - 1].values[i] += history.items[i];
}

static bool has_call_lines(const Profile *profile, const Record *record) {
  return !profile->layout->level && record->path->location->kind == AT_CALL;
}

void profile_add_call_line(Profile *profile, Record *record, const char *file, uint32_t line) {
  if (has_call_lines(profile, record))
    record->call_lines = line_set_add(&profile->line_sets, record->call_lines, file, line);
}

LineSet profile_call_lines_of(const Profile *profile, const Path *path, const Owner *owner) {
  const Record *record = profile->line_sets.count
                             ? pool_find(&profile->records, &(Record){path, .owner = owner})
                             : NULL;
  return record && has_call_lines(profile, record) ? record->call_lines : 0;
}

Ways profile_ways_of(const Profile *profile, const Record *record) {
  return record->ways && !profile->layout->level && !has_call_lines(profile, record)
             ? profile->ways.items[record->ways - 1]
             : (Ways){0};
}

ResultSeries profile_history_of(const Profile *profile, const Record *record) {
  return record->history && profile->layout->level
             ? (ResultSeries){profile->histories.items[record->history - 1].values, HISTORY_MOMENTS}
             : (ResultSeries){0};
}

// Whether a pass has left the last two frames of a path as they were.
static bool is_same_call(const Path *left, const Path *right) {
  return left->location->kind == right->location->kind &&
         left->location->function == right->location->function && left->caller && right->caller &&
         left->caller->location->function == right->caller->location->function;
}

void profile_add(Profile *profile, const Path *path, const Owner *owner, const Profile *from,
                 const Record *record) {
  Record *sum = profile_record(profile, path, owner);
  layout_add_values(profile->layout, sum->values, &sum->present, record->values, record->present);
  Ways ways = profile_ways_of(from, record);
  FOR_EACH (way, &ways)
    profile_add_way(profile, sum, *way);
  profile_add_history(profile, sum, profile_history_of(from, record));
  if (has_call_lines(from, record) && record->call_lines && is_same_call(path, record->path))
    sum->call_lines =
        line_set_unite(&profile->line_sets, sum->call_lines, &from->line_sets, record->call_lines);
}

static void append_frames(const Path *path, Locations *frames) {
  if (path->caller)
    append_frames(path->caller, frames);
  vector_push(frames, *path->location);
}

void path_list(const Path *path, Locations *frames) {
  frames->count = 0;
  append_frames(path, frames);
}

typedef VECTOR(const Path *) Paths;

// `last` holds each start of the path before, which is mostly the same.
static const Path *intern_frames(Profile *profile, const Locations *frames, Paths *last) {
  size_t same = 0;
  while (same < last->count && same < frames->count &&
         memcmp(last->items[same]->location, &frames->items[same], sizeof(Location)) == 0)
    same++;
  for (last->count = same; last->count < frames->count;)
    vector_push(last, profile_path(profile, last->count ? *vector_last(last) : NULL,
                                   &frames->items[last->count]));
  return last->count ? *vector_last(last) : NULL;
}

void profile_rewrite(Profile *profile, PathRewriter *rewrite, void *context) {
  Profile rewritten = profile_create(profile->layout, profile->layout->metrics.count);
  Locations frames = {0};
  Paths last = {0};
  FOR_EACH_IN_POOL (Record, record, &profile->records) {
    path_list(record->path, &frames);
    if (rewrite(context, &frames, record))
      profile_add(&rewritten, intern_frames(&rewritten, &frames, &last), record->owner, profile,
                  record);
  }
  vector_finish(&frames);
  vector_finish(&last);
  profile_finish(profile);
  *profile = rewritten;
}
