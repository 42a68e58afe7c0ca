#include "report/passes/wanted_lines.h"

#include "abi/count_table.h"
#include "report/passes/markers.h"
#include "report/passes/origins.h"
#include "report/passes/sources.h"
#include "support/diagnostic.h"

typedef struct {
  const char *file, *function;
} FunctionKey;

typedef struct {
  Results *results;
  // From paths to their Markers.
  Map markers;
  // FunctionKeys: the uncompiled functions that another module has compiled after all.
  Pool superseded;
  // LineKeys.
  Pool patched;
} Narrower;

// A generic function has other names where it has instances, but starts on the same line.
static void find_superseded(Narrower *narrower) {
  const Profile *profile = &narrower->results->profile;
  int calls = layout_find(profile->layout, "calls");
  Pool starts = {sizeof(LineKey), .item_size = sizeof(LineKey)};
  for (int is_uncompiled = false; is_uncompiled <= true; is_uncompiled++)
    FOR_EACH_IN_POOL (const Record, record, &profile->records) {
      const Location *place = record->path->location;
      LineKey line = {place->file, place->line};
      if ((place->origin == ORIGIN_UNCOMPILED) != is_uncompiled ||
          (calls >= 0 && !(record->present >> calls & 1)))
        continue;
      if (!is_uncompiled)
        pool_get(&starts, &line);
      else if (pool_find(&starts, &line))
        pool_get(&narrower->superseded, &(FunctionKey){place->file, place->function});
    }
  pool_finish(&starts);
}

static void read_source(Narrower *narrower, SourceFile *file) {
  Text text = {0};
  file->is_unread = source_read(narrower->results->request, file->path, &text) != SOURCE_READ;
  file->has_changed = !file->is_unread && file->checksum &&
                      file->checksum != source_checksum(text.data, text.length);
  Markers *markers = allocate(1, sizeof *markers);
  *markers = markers_find(file->path, &text);
  map_put(&narrower->markers, file->path, markers);
  text_finish(&text);
}

static bool ends_in_path(const char *path, const char *ending) {
  return string_ends_with(path, ending) &&
         (strlen(path) == strlen(ending) || path[strlen(path) - strlen(ending) - 1] == '/');
}

// The first line that the patch adds and the source does not have, or null.
static const AddedLine *find_misfit(const Request *request, const SourceFile *file,
                                    const PatchedFile *patched) {
  Text text = {0};
  const AddedLine *misfit = NULL;
  bool is_read = source_read(request, file->path, &text) == SOURCE_READ;
  TextLines lines = text_lines_of(&text);
  const char *line = "";
  for (size_t i = 0; is_read && !misfit && i < patched->lines.count; i++) {
    const AddedLine *added = &patched->lines.items[i];
    while (line && lines.number < added->number)
      line = text_lines_next(&lines);
    misfit =
        line && lines.number == added->number && string_equals(line, added->text) ? NULL : added;
  }
  text_finish(&text);
  return misfit;
}

// A patch's paths start at a folder that it does not name, perhaps after a prefix. So a file is
// known by the end of its path and by its text. Of several, the one that is nearest to the root is
// meant.
static const SourceFile *find_patched(const Results *results, const PatchedFile *patched) {
  const char *slash = strchr(patched->path, '/'),
             *endings[] = {patched->path, slash ? slash + 1 : NULL};
  const SourceFile *found = NULL, *unlike = NULL;
  for (size_t i = 0; i < COUNT_OF(endings) && endings[i] && !found; i++)
    FOR_EACH_IN_POOL (const SourceFile, file, &results->sources)
      if (ends_in_path(file->path, endings[i])) {
        const SourceFile **best = find_misfit(results->request, file, patched) ? &unlike : &found;
        *best = *best && strlen((*best)->path) <= strlen(file->path) ? *best : file;
      }
  if (!found && unlike)
    diagnose(SEVERITY_WARNING,
             "%s:%u: this is not the line that the patch adds to %s, which is so left out\n"
             "If that is this file, give the diff from the base to the source as it was built.",
             unlike->path, find_misfit(results->request, unlike, patched)->number, patched->path);
  return found;
}

static void find_patched_lines(Narrower *narrower) {
  Results *results = narrower->results;
  FOR_EACH (patched, results->request->patch) {
    const SourceFile *file = patched->lines.count ? find_patched(results, patched) : NULL;
    if (!file && patched->lines.count && path_is_named_as_source(patched->path) &&
        request_owns(results->request, patched->path, true))
      vector_push(&results->unknown_patched, patched->path);
    for (size_t i = 0; file && i < patched->lines.count; i++)
      pool_get(&narrower->patched, &(LineKey){file->path, patched->lines.items[i].number});
  }
}

static bool is_wanted(void *context, Locations *frames, Record *record) {
  const Narrower *narrower = context;
  const Location *place = vector_last(frames);
  const Markers *markers = map_get(&narrower->markers, place->file);
  Exclusion exclusion = markers ? markers_at(markers, place->line) : 0;
  if (exclusion & EXCLUDES_BRANCHES)
    record->ways = 0;
  return !(exclusion & EXCLUDES_LINE) && (record->present || record->ways) &&
         !(place->origin == ORIGIN_UNCOMPILED &&
           pool_find(&narrower->superseded, &(FunctionKey){place->file, place->function})) &&
         (!narrower->results->request->patch ||
          pool_find(&narrower->patched, &(LineKey){place->file, place->line}));
}

void wanted_lines_apply(Results *results) {
  Narrower narrower = {results,
                       .superseded = {sizeof(FunctionKey), .item_size = sizeof(FunctionKey)},
                       .patched = {sizeof(LineKey), .item_size = sizeof(LineKey)}};
  // Only the files that are left of own code are read.
  Pool known = results->sources;
  results->sources = (Pool){known.key_size, .item_size = known.item_size};
  FOR_EACH_IN_POOL (const Record, record, &results->profile.records) {
    const Location *place = record->path->location;
    if (!place->line || pool_find(&results->sources, &place->file))
      continue;
    SourceFile *file = pool_get(&results->sources, &place->file);
    *file = *(SourceFile *)pool_get(&known, &place->file);
    read_source(&narrower, file);
  }
  pool_finish(&known);
  find_superseded(&narrower);
  if (results->request->patch)
    find_patched_lines(&narrower);
  profile_rewrite(&results->profile, is_wanted, &narrower);
  FOR_EACH_IN_POOL (const SourceFile, file, &results->sources) {
    Markers *markers = map_get(&narrower.markers, file->path);
    vector_finish(markers);
    free(markers);
  }
  map_finish(&narrower.markers);
  pool_finish(&narrower.superseded);
  pool_finish(&narrower.patched);
}
