#include "report/inputs.h"

#include "abi/result_writer.h"
#include "report/stores.h"
#include "support/file.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#define NAME_START "instrumentor-"

typedef struct {
  Report report;
  const Selection *selection;
  // The tools of stores that have been read. A store can have several names.
  StringMap seen;
  // From the paths of results whose later records a store has too, to the size of their earlier
  // ones.
  StringMap overlaps;
  VECTOR(uint64_t *) sizes;
} Gatherer;

static int is_result_name(const struct dirent *entry) {
  const char *name = entry->d_name;
  return *name != '.' && strstr(name, NAME_START) &&
         (string_ends_with(name, ".json") || string_ends_with(name, STORE_EXTENSION));
}

static void add_files(Strings *files, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
    strings_add(files, path);
    return;
  }
  struct dirent **entries;
  int count = scandir(path, &entries, is_result_name, versionsort);
  if (count < 0)
    fatal("%s: cannot read: %s", path, strerror(errno));
  if (!count)
    fatal("%s: the folder holds no " NAME_START "*.json or " NAME_START "*" STORE_EXTENSION
          "\nRun an instrumented program, or name the folder of its results.",
          path);
  for (int i = 0; i < count; i++) {
    vector_push(files, string_equals(path, ".") ? string_copy(entries[i]->d_name)
                                                : path_join(path, entries[i]->d_name));
    free(entries[i]);
  }
  free(entries);
}

// Takes over `json`.
static void add_json(Gatherer *gatherer, const char *name, Text *json, bool is_unfinished) {
  Reader reader;
  json_parse(&reader, name, json);
  diagnostics_exit_on_errors();
  report_add(&gatherer->report, &reader, gatherer->selection, is_unfinished);
  json_finish(&reader);
}

static bool is_named_after(const char *path, const StoredTool *tool) {
  return string_starts_with(path_base_name(path), tool->stem) && *tool->stem;
}

static void note_overlap(Gatherer *gatherer, const char *store_path, const StoredTool *tool) {
  char *name = string_format("%s.json", tool->stem), *beside = path_beside(store_path, name),
       *path = path_absolute(beside);
  uint64_t *earlier_size = string_map_get(&gatherer->overlaps, path);
  if (!earlier_size) {
    vector_push(&gatherer->sizes, earlier_size = allocate(1, sizeof *earlier_size));
    string_map_put(&gatherer->overlaps, path, earlier_size);
  }
  *earlier_size = tool->record->earlier_size;
  free(name);
  free(beside);
  free(path);
}

// Under the name that it has for one tool, a store stands for that tool alone.
static void add_store(Gatherer *gatherer, const char *path, const Text *contents) {
  OpenStore store = store_open(file_display_name(path), contents->data, contents->length);
  const StoreHeader *header = store_header(&store.view);
  bool has_own_name = false;
  FOR_EACH (tool, &store.tools)
    has_own_name |= is_named_after(path, tool);
  FOR_EACH (tool, &store.tools) {
    char *key = string_format("%" PRIx64 " %u", header->id, tool->record->shape);
    bool is_meant = !has_own_name || is_named_after(path, tool) || !tool->record->has_own_name ||
                    gatherer->selection->tool;
    if (is_meant && !string_map_get(&gatherer->seen, key)) {
      string_map_put(&gatherer->seen, key, gatherer);
      if (tool->record->is_in_result)
        note_overlap(gatherer, path, tool);
      Text json = store_result(&store, tool, 0);
      add_json(gatherer, store.name, &json, !header->is_shared && !tool->record->is_in_result);
    }
    free(key);
  }
  store_close(&store);
}

// Leaves out what a store has given already. False if that is everything.
static bool cut_overlap(const Gatherer *gatherer, const char *path, Text *json) {
  char *absolute = gatherer->overlaps.table.count ? path_absolute(path) : NULL;
  const uint64_t *earlier_size = absolute ? string_map_get(&gatherer->overlaps, absolute) : NULL;
  free(absolute);
  if (earlier_size && *earlier_size && *earlier_size <= json->length) {
    json->length = *earlier_size;
    text_append(json, RESULT_RECORDS_END "\"processes\":0," RESULT_DROPPED_KEY "0}");
  }
  return !earlier_size || *earlier_size;
}

static void add_file(Gatherer *gatherer, const char *path) {
  Text contents = file_read(path);
  if (store_has_magic(contents.data, contents.length))
    add_store(gatherer, path, &contents);
  // A process may be killed between creating its store and writing to it.
  else if (string_ends_with(path, STORE_EXTENSION) && !*contents.data)
    diagnose(SEVERITY_WARNING, "%s: the store is empty, and is left out", path);
  else if (cut_overlap(gatherer, path, &contents))
    add_json(gatherer, file_display_name(path), &contents, false);
  text_finish(&contents);
}

Report report_read(const Strings *paths, const Selection *selection) {
  const char *tool = selection->tool;
  Gatherer gatherer = {.selection = selection};
  Strings files = {0};
  FOR_EACH (path, paths)
    add_files(&files, *path);
  // Stores come first, since they say what to leave out of the others.
  for (int wants_stores = true; wants_stores >= false; wants_stores--)
    FOR_EACH (file, &files)
      if (string_ends_with(*file, STORE_EXTENSION) == wants_stores)
        add_file(&gatherer, *file);
  if (!gatherer.report.count && tool)
    fatal("there is no result of the tool '%s'\nWithout --tool, the report shows those that there "
          "are.",
          tool);
  if (!gatherer.report.count)
    fatal("there is no result to report on");
  report_complete(&gatherer.report);
  FOR_EACH (size, &gatherer.sizes)
    free(*size);
  vector_finish(&gatherer.sizes);
  string_map_finish(&gatherer.seen);
  string_map_finish(&gatherer.overlaps);
  strings_finish(&files);
  return gatherer.report;
}
