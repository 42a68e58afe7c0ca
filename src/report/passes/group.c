#include "report/passes/group.h"

#include "report/passes/short_name.h"

// As "parse < load < main": the own calls before that of the place, nearest first.
static const char *name_callers(RowSet *set, const Path *path, unsigned most) {
  Text names = {0};
  bool is_past_place = path->location->kind == AT_CALL;
  for (path = path->caller; path && most; path = path->caller) {
    if (location_is_foreign(path->location))
      continue;
    if (is_past_place) {
      char *name = short_name(path->location->function);
      text_printf(&names, "%s%s", names.length ? " < " : "", name);
      free(name);
      most--;
    }
    is_past_place = true;
  }
  const char *label = names.length ? string_map_intern(&set->labels, names.data) : no_text;
  text_finish(&names);
  return label;
}

// Without line tables, a path ends in the library that own code has called.
static const Path *own_end_of(const Path *path) {
  const Path *own = path;
  while (own && location_is_foreign(own->location))
    own = own->caller;
  return own ? own : path;
}

// A header's code is part of the function that it was compiled into.
const Location *group_place_of(RowSet *set, const Path *path, TableLayout wanted) {
  if (wanted.is_of_samples && path->location->kind != AT_SAMPLED_LINE)
    return NULL;
  while (!wanted.is_of_samples && path->caller &&
         (path->location->kind == AT_SAMPLED_LINE || path->location->origin == ORIGIN_HEADER))
    path = path->caller;
  // Only time is a library's own.
  path = layout_inclusive_metrics(set->layout) ? path : own_end_of(path);
  Location place = *path->location;
  if (wanted.parts & PART_CALLERS)
    place.label = name_callers(set, path, wanted.caller_count);
  return row_set_place(set, &place, wanted.parts);
}

// The place of the row whose inclusive values hold the path's last step, or null. In a table of
// lines, a call is a line of its caller.
static const Location *place_of_step(RowSet *set, const Path *path, TableLayout wanted) {
  const Location *step = path->location;
  if (!wanted.is_of_samples || step->kind == AT_SAMPLED_LINE)
    return wanted.is_of_samples == (step->kind == AT_SAMPLED_LINE)
               ? row_set_place(set, step, wanted.parts)
               : NULL;
  const Path *caller = path->caller;
  while (caller && location_is_region(caller->location))
    caller = caller->caller;
  if (!caller || !step->call_line)
    return NULL;
  Location line = location_of_kind(AT_SITE);
  line.function = caller->location->function;
  line.file = step->call_file;
  line.line = step->call_line;
  return row_set_place(set, &line, wanted.parts);
}

// Where the values of one path go.
typedef struct {
  const Location *own;
  // Null if a caller has the same, whose inclusive values hold these already.
  const Location *inclusive;
} Target;

static Target *find_targets(RowSet *set, const Profile *profile, TableLayout wanted,
                            bool has_inclusive) {
  Target *targets = allocate(profile->paths.count, sizeof *targets);
  FOR_EACH_IN_POOL (const Path, path, &profile->paths) {
    Target *target = &targets[path->number];
    // Few paths have a level, and the names of their callers take a while.
    target->own = wanted.parts & PART_CALLERS ? NULL : group_place_of(set, path, wanted);
    target->inclusive = has_inclusive ? place_of_step(set, path, wanted) : NULL;
    for (const Path *caller = path->caller; caller && target->inclusive; caller = caller->caller)
      if (targets[caller->number].inclusive == target->inclusive)
        target->inclusive = NULL;
  }
  return targets;
}

// The row's time has all been given to others, or it only leads to the lines that allocate.
static bool is_emptied(const Layout *layout, const Row *row) {
  if (layout->level)
    return !metrics_sum((1U << layout->metrics.count) - 1, row->values);
  return !row_weight(layout, row) && string_equals(row->place->function, RESULT_UNKNOWN);
}

static void drop_emptied_rows(RowSet *set) {
  size_t count = 0;
  FOR_EACH (row, &set->rows)
    if (!is_emptied(set->layout, *row))
      set->rows.items[count++] = *row;
  set->rows.count = count;
}

static void sum_paths(RowSet *set, const Profile *profile, TableLayout wanted) {
  const Layout *layout = profile->layout;
  MetricSet inclusive = layout_inclusive_metrics(layout) & wanted.metrics,
            needed = wanted.metrics ? wanted.metrics : layout->weight;
  Target *targets = find_targets(set, profile, wanted, inclusive);
  FOR_EACH_IN_POOL (const Record, record, &profile->records) {
    const Owner *owner = wanted.parts & PART_OWNER ? record->owner : NULL;
    const Location *place = targets[record->path->number].own;
    if (wanted.parts & PART_LINE && !(record->present & needed))
      continue;
    if (wanted.parts & PART_CALLERS && metrics_sum(wanted.metrics, record->values))
      place = group_place_of(set, record->path, wanted);
    if (place)
      row_add(layout, row_set_get(set, place, owner), record->values,
              record->present & ~layout_inclusive_metrics(layout));
    for (const Path *path = record->path; path && record->present & inclusive;
         path = path->caller) {
      place = targets[path->number].inclusive;
      Row *row = place ? row_set_get(set, place, owner) : NULL;
      if (!row)
        continue;
      row_add(layout, row, record->values, record->present & inclusive);
      row->has_inlined_code |=
          path->location->is_inlined && !wanted.is_of_samples && wanted.parts & PART_FUNCTION;
    }
  }
  free(targets);
  drop_emptied_rows(set);
}

static uint64_t count_for_line(const Metric *metric, const Record *line, Ways ways) {
  if (metric->derivation == COUNTS_PRESENT)
    return line->present >> metric->source & 1;
  if (metric->derivation == COUNTS_NONZERO)
    return line->values[metric->source] != 0;
  uint64_t count = 0;
  FOR_EACH (way, &ways)
    count += metric->derivation == COUNTS_WAYS || way->count;
  return count;
}

// The instances of a template have the same branches, but a lambda has others than the function
// around it. So the top half of a branch's number comes to tell whose it is.
static uint64_t owner_of_branches(Map *known, const char *function) {
  if (!map_get(known, function)) {
    char *name = short_name(function);
    // An async closure has a second body, for the call that consumes it.
    const char *mark = strstr(name, "{synthetic");
    char *owner = mark ? string_format("%.*s{closure%s", (int)(mark - name), name,
                                       mark + strlen("{synthetic"))
                       : string_copy(name);
    map_put(known, function, map_number(hash_string(HASH_SEED, owner) >> 32 | 1));
    free(owner);
    free(name);
  }
  return (uint64_t)(uintptr_t)map_get(known, function) << 32;
}

Profile group_lines(const Profile *profile, unsigned parts) {
  const Layout *layout = profile->layout;
  Profile lines = profile_create(layout, layout->metrics.count);
  Map owners = {0};
  FOR_EACH_IN_POOL (const Record, record, &profile->records) {
    const Location *place = record->path->location;
    Location line = location_reduce(place, parts | PART_FILE | PART_LINE);
    Record *sum = profile_record(&lines, profile_path(&lines, NULL, &line),
                                 parts & PART_OWNER ? record->owner : NULL);
    layout_add_values(layout, sum->values, &sum->present, record->values, record->present);
    Ways ways = profile_ways_of(profile, record);
    FOR_EACH (way, &ways)
      profile_add_way(&lines, sum,
                      (ResultWay){owner_of_branches(&owners, place->function) + way->branch,
                                  way->successor, way->count});
  }
  map_finish(&owners);
  return lines;
}

static void sum_lines(RowSet *set, const Profile *profile, TableLayout wanted) {
  const Layout *layout = profile->layout;
  Profile lines = group_lines(profile, wanted.parts);
  FOR_EACH_IN_POOL (Record, line, &lines.records)
    for (unsigned i = 0; i < layout->metrics.count; i++)
      if (layout->metrics.items[i].derivation != FROM_RECORDS) {
        line->values[i] =
            count_for_line(&layout->metrics.items[i], line, profile_ways_of(&lines, line));
        line->present |= wanted.parts & PART_LINE ? 0 : 1U << i;
      }
  sum_paths(set, &lines, wanted);
  profile_finish(&lines);
}

RowSet group_records(const Profile *profile, TableLayout wanted) {
  RowSet set = row_set_create(profile->layout);
  (layout_is_of_coverage(profile->layout) ? sum_lines : sum_paths)(&set, profile, wanted);
  return set;
}
