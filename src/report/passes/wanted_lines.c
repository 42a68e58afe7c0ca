#include "report/passes/wanted_lines.h"

#include "abi/count_table.h"
#include "report/passes/markers.h"
#include "report/passes/origins.h"
#include "report/passes/short_name.h"
#include "report/passes/sources.h"
#include "support/diagnostic.h"
#include "support/file.h"

typedef struct {
  const char *file, *function;
} FunctionKey;

typedef struct {
  Results *results;
  // From paths to their Markers.
  Map markers;
  // FunctionKeys: the functions that some module has compiled, and so need no stand-in.
  Pool superseded;
  // LineKeys.
  Pool patched;
} Narrower;

// From real paths to the first path that has led to each; and from all paths to those.
typedef struct {
  StringMap by_real_path;
  Map by_path;
} FirstPaths;

// A file may have been compiled both directly and through a link.
static bool use_first_path(void *context, Locations *frames, Record *record) {
  (void)record;
  FirstPaths *firsts = context;
  Location *place = vector_last(frames);
  if (!map_get(&firsts->by_path, place->file)) {
    char *real = realpath(place->file, NULL);
    const char *key = real ? real : place->file;
    if (!string_map_get(&firsts->by_real_path, key))
      string_map_put(&firsts->by_real_path, key, (void *)place->file);
    map_put(&firsts->by_path, place->file, string_map_get(&firsts->by_real_path, key));
    free(real);
  }
  place->file = map_get(&firsts->by_path, place->file);
  return true;
}

static void join_linked_files(Results *results) {
  FirstPaths firsts = {0};
  profile_rewrite(&results->profile, use_first_path, &firsts);
  string_map_finish(&firsts.by_real_path);
  map_finish(&firsts.by_path);
}

// A closure may start on the line of its function.
typedef struct {
  const char *file;
  uint32_t line, is_closure;
} Start;

static bool is_closure(const char *function) {
  char *name = short_name(function);
  bool ends_in_brace = string_ends_with(name, "}");
  free(name);
  return ends_in_brace;
}

// A generic function has other names where it has instances, but starts on the same line. An inline
// one of C++ has the same name, but its stand-in starts where its body does.
static void find_superseded(Narrower *narrower) {
  const Profile *profile = &narrower->results->profile;
  int calls = layout_find(profile->layout, "calls");
  Pool starts = {sizeof(Start), .item_size = sizeof(Start)};
  for (int is_uncompiled = false; is_uncompiled <= true; is_uncompiled++)
    FOR_EACH_IN_POOL (const Record, record, &profile->records) {
      const Location *place = record->path->location;
      if ((place->origin == ORIGIN_UNCOMPILED) != is_uncompiled ||
          (calls >= 0 && !(record->present >> calls & 1)))
        continue;
      Start start = {place->file, place->line, is_closure(place->function)};
      if (!is_uncompiled)
        pool_get(&starts, &start);
      if (pool_find(&starts, &start))
        pool_get(&narrower->superseded, &(FunctionKey){place->file, place->function});
    }
  pool_finish(&starts);
}

typedef struct {
  const char *file, *short_name;
  uint64_t line;
} NamedLine;

// A stand-in's "a::Lock::take::{closure#0}" may be an instance's "a::b::Lock::take::{{closure}}".
// So a closure is known by its function and a brace for each level: "take{".
static char *name_for_matching(const char *function) {
  char *name = short_name(function), *closures = strstr(name, "::{");
  if (!closures)
    return name;
  *closures = '\0';
  Text matching = {0};
  text_append(&matching, strrchr(name, ':') ? strrchr(name, ':') + 1 : name);
  for (; closures; closures = strstr(closures + 1, "::{"))
    text_append_byte(&matching, '{');
  free(name);
  return text_release(&matching);
}

// The instances of a template have different names, and a stand-in starts where the body does. The
// body of a future has no start at all. But they share lines with their stand-ins.
static void find_superseded_instances(Narrower *narrower) {
  Pool lines = {sizeof(NamedLine), .item_size = sizeof(NamedLine)};
  Map short_names = {0};
  for (int is_uncompiled = false; is_uncompiled <= true; is_uncompiled++)
    FOR_EACH_IN_POOL (const Location, place, &narrower->results->profile.locations) {
      if ((place->origin == ORIGIN_UNCOMPILED) != is_uncompiled || !strpbrk(place->function, "<{"))
        continue;
      if (!map_get(&short_names, place->function)) {
        char *name = name_for_matching(place->function);
        map_put(&short_names, place->function, (void *)results_intern(narrower->results, name));
        free(name);
      }
      NamedLine line = {place->file, map_get(&short_names, place->function), place->line};
      if (!is_uncompiled)
        pool_get(&lines, &line);
      else if (pool_find(&lines, &line))
        pool_get(&narrower->superseded, &(FunctionKey){place->file, place->function});
    }
  pool_finish(&lines);
  map_finish(&short_names);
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

// The first line that the patch adds and the source does not have, or null.
static const AddedLine *find_misfit(const Request *request, const char *path,
                                    const PatchedFile *patched) {
  Text text = {0};
  const AddedLine *misfit = NULL;
  bool is_read = source_read(request, path, &text) == SOURCE_READ;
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

// Without a prefix such as git's "b/", if the path may have one.
static const char *without_prefix(const char *path) {
  const char *slash = strchr(path, '/');
  return slash ? slash + 1 : path;
}

// A patch's paths start at a folder that it does not name, which is most often this one or one
// above. The nearest file that has the patch's lines is meant, or else the nearest. Null if no such
// folder has the file.
static char *find_on_disk(const Request *request, const PatchedFile *patched) {
  const char *endings[] = {patched->path, without_prefix(patched->path)};
  char *folder = path_absolute("."), *found = NULL;
  bool fits = false;
  for (char *end = strchr(folder, '\0'); end && !fits; end = strrchr(folder, '/')) {
    *end = '\0';
    for (size_t i = 0; i < COUNT_OF(endings) && !fits; i++) {
      char *path = string_format("%s/%s", folder, endings[i]), *real = realpath(path, NULL);
      fits = real && !find_misfit(request, real, patched);
      bool is_better = fits || !found;
      free(is_better ? found : real);
      found = is_better ? real : found;
      free(path);
    }
  }
  free(folder);
  return found;
}

// What was compiled may have been a link to the file, or a copy of it.
static const SourceFile *find_same_source(const Results *results, const char *real_path) {
  Text text = file_map(real_path);
  uint32_t checksum = source_checksum(text.data, text.length);
  file_unmap(&text);
  const SourceFile *same = NULL, *copy = NULL;
  FOR_EACH_IN_POOL (const SourceFile, file, &results->sources) {
    char *real = realpath(file->path, NULL);
    same = real && string_equals(real, real_path) ? file : same;
    if (file->checksum == checksum &&
        string_equals(path_base_name(file->path), path_base_name(real_path)))
      copy = file;
    free(real);
  }
  return same ? same : copy;
}

// Of several, the one that is nearest to the root is meant, unless only another has the lines.
static const SourceFile *find_source_by_ending(const Results *results, const PatchedFile *patched) {
  const char *endings[] = {patched->path, without_prefix(patched->path)};
  const SourceFile *found = NULL, *unlike = NULL;
  for (size_t i = 0; i < COUNT_OF(endings) && !found; i++)
    FOR_EACH_IN_POOL (const SourceFile, file, &results->sources)
      if (path_ends_in(file->path, endings[i])) {
        const SourceFile **best =
            find_misfit(results->request, file->path, patched) ? &unlike : &found;
        *best = *best && strlen((*best)->path) <= strlen(file->path) ? *best : file;
      }
  return found ? found : unlike;
}

// What a patch hides may be a whole folder, though not one that the current folder is in.
static bool holds_source(const Results *results, const char *real_path) {
  char *folder = string_format("%s/", real_path), *here = path_absolute(".");
  bool holds = false;
  FOR_EACH_IN_POOL (const SourceFile, file, &results->sources) {
    char *real = realpath(file->path, NULL);
    holds |= real && string_starts_with(real, folder);
    free(real);
  }
  holds &= !string_equals(here, real_path) && !string_starts_with(here, folder);
  free(folder);
  free(here);
  return holds;
}

static void add_patched_lines(Narrower *narrower, const PatchedFile *patched) {
  Results *results = narrower->results;
  char *real_path = find_on_disk(results->request, patched);
  const SourceFile *file = real_path && file_is_regular(real_path)
                               ? find_same_source(results, real_path)
                               : find_source_by_ending(results, patched);
  const char *path = real_path ? real_path : file ? file->path : without_prefix(patched->path);
  const AddedLine *misfit = file ? find_misfit(results->request, path, patched) : NULL;
  if (patched->is_hidden && (file || (real_path && holds_source(results, real_path))))
    fatal("%s: the patch does not show how this source has changed\nUse 'git diff --text', or "
          "'diff -u --text --new-file'.",
          path);
  if (misfit) {
    diagnose(SEVERITY_WARNING,
             "%s:%u: this is not the line that the patch adds\n"
             "Give the diff from the base to the source as it was built.",
             path, misfit->number);
    texts_add(&results->misfit_patched, file->path);
  } else if (file) {
    FOR_EACH (added, &patched->lines)
      pool_get(&narrower->patched, &(LineKey){file->path, added->number});
  } else if (path_is_named_as_source(path) && request_owns(results->request, path, true)) {
    texts_add(&results->unknown_patched, results_intern(results, path));
  }
  free(real_path);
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
  join_linked_files(results);
  // Only the files that are left of own code are read.
  Pool known = results->sources;
  results->sources = (Pool){known.key_size, .item_size = known.item_size};
  FOR_EACH_IN_POOL (const Record, record, &results->profile.records) {
    const Location *place = record->path->location;
    if (!place->line)
      texts_add(&results->files_without_lines, place->file);
    if (!place->line || pool_find(&results->sources, &place->file))
      continue;
    SourceFile *file = pool_get(&results->sources, &place->file);
    *file = *(SourceFile *)pool_get(&known, &place->file);
    read_source(&narrower, file);
  }
  pool_finish(&known);
  find_superseded(&narrower);
  find_superseded_instances(&narrower);
  const Patch *patch = results->request->patch;
  for (size_t i = 0; patch && i < patch->count; i++)
    if (patch->items[i].lines.count || patch->items[i].is_hidden)
      add_patched_lines(&narrower, &patch->items[i]);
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
