#include "report/read/inputs.h"

#include "abi/result_writer.h"
#include "abi/stream.h"
#include "report/passes/pipeline.h"
#include "report/progress.h"
#include "report/read/json_results.h"
#include "report/read/listings.h"
#include "report/read/stores.h"
#include "support/file.h"
#include "support/output.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_START "instrumentor-"

typedef struct {
  Report report;
  Pipeline pipeline;
  // The tools of stores that have been read. A store can have several names.
  StringMap seen;
  // From the paths of results whose later records a store has too, to the size of their earlier
  // ones plus 1.
  StringMap overlaps;
} Gatherer;

static int is_result_name(const struct dirent *entry) {
  const char *name = entry->d_name;
  return *name != '.' && strstr(name, NAME_START) &&
         (string_ends_with(name, ".json") || string_ends_with(name, STORE_EXTENSION));
}

static bool is_among(const Strings *paths, const char *path) {
  bool is_found = false;
  struct stat own, other;
  FOR_EACH (each, paths)
    is_found |= stat(path, &own) == 0 && stat(*each, &other) == 0 && own.st_dev == other.st_dev &&
                own.st_ino == other.st_ino;
  return is_found;
}

// A stream stands for its store.
static void add_files(Strings *files, const char *path, const Strings *passed_over) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
    vector_push(files, string_ends_with(path, STREAM_EXTENSION)
                           ? path_with_extension(path, STORE_EXTENSION)
                           : string_copy(path));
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
    char *file = string_equals(path, ".") ? string_copy(entries[i]->d_name)
                                          : path_join(path, entries[i]->d_name);
    if (!is_among(passed_over, file))
      strings_add(files, file);
    free(file);
    free(entries[i]);
  }
  free(entries);
}

static void add_json(Gatherer *gatherer, const char *name, FILE *file) {
  Document document = document_open(name, file);
  json_read_results(&gatherer->report, &document);
  document_close(&document);
}

static bool is_named_after(const char *path, const StoredTool *tool) {
  return string_starts_with(path_base_name(path), tool->stem) && *tool->stem;
}

static void note_overlap(Gatherer *gatherer, const char *store_path, const StoredTool *tool) {
  char *name = string_format("%s.json", tool->stem), *beside = path_beside(store_path, name),
       *path = path_absolute(beside);
  string_map_put(&gatherer->overlaps, path, map_number(tool->record->earlier_size + 1));
  free(name);
  free(beside);
  free(path);
}

static void add_stored_tool(Gatherer *gatherer, const char *path, const OpenStore *store,
                            const StoredTool *tool) {
  if (tool->record->is_in_result)
    note_overlap(gatherer, path, tool);
  char *name = string_format("%s" STREAM_EXTENSION, tool->stem);
  char *stream = is_named_after(path, tool) ? path_with_extension(path, STREAM_EXTENSION)
                                            : path_beside(path, name);
  store_read(&gatherer->report, store, tool, stream);
  free(name);
  free(stream);
}

// Under the name that it has for one tool, a store stands for that tool alone.
static void add_store(Gatherer *gatherer, const char *path, Text *contents) {
  OpenStore store = store_open(file_display_name(path), contents);
  bool has_own_name = false;
  FOR_EACH (tool, &store.tools)
    has_own_name |= is_named_after(path, tool);
  FOR_EACH (tool, &store.tools) {
    char *key = string_format("%" PRIx64 " %u", store_header(&store.view)->id, tool->record->shape);
    bool is_meant = !has_own_name || is_named_after(path, tool) || !tool->record->has_own_name ||
                    gatherer->report.request->tool;
    if (is_meant && !string_map_get(&gatherer->seen, key)) {
      string_map_put(&gatherer->seen, key, gatherer);
      add_stored_tool(gatherer, path, &store, tool);
    }
    free(key);
  }
  store_close(&store);
}

// Leaves out what a store has given already.
static void add_earlier_part(Gatherer *gatherer, const char *path, uint64_t size) {
  Text json = size ? file_read(path) : (Text){0};
  if (size && size <= json.length) {
    json.length = size;
    text_append(&json, RESULT_RECORDS_END "\"processes\":0," RESULT_DROPPED_KEY "0}");
  }
  text_append(&json, "\n");
  if (size)
    add_json(gatherer, path, fmemopen(json.data, json.length, "r"));
  text_finish(&json);
}

// A file is read twice, so what comes through a pipe is kept first.
static FILE *open_seekable(const char *path) {
  FILE *file = string_equals(path, "-") ? stdin : fopen(path, "re");
  if (!file)
    fatal("%s: cannot read: %s\nCheck the path.", path, strerror(errno));
  if (file != stdin && fseek(file, 0, SEEK_SET) == 0)
    return file;
  char *copy_path = path_join(folder_for_temporaries(), "piped"), buffer[BUFSIZ];
  Sink copy = sink_open(copy_path);
  for (size_t length; (length = fread(buffer, 1, sizeof buffer, file)); sink_drain(&copy))
    text_append_bytes(&copy.text, buffer, length);
  sink_close(&copy);
  if (file != stdin)
    fclose(file);
  file = open_seekable(copy_path);
  free(copy_path);
  return file;
}

static void add_file(Gatherer *gatherer, const char *path) {
  if (file_is_binary(path)) {
    listings_read(&gatherer->report, path);
    return;
  }
  FILE *file = open_seekable(path);
  char start[sizeof STORE_MAGIC] = "",
                    *absolute = gatherer->overlaps.table.count ? path_absolute(path) : NULL;
  uintptr_t overlap = absolute ? (uintptr_t)string_map_get(&gatherer->overlaps, absolute) : 0;
  free(absolute);
  ssize_t length = pread(fileno(file), start, sizeof start, 0);
  Text contents = {0};
  if (length > 0 && store_has_magic(start, (size_t)length)) {
    descriptor_read_all(fileno(file), NO_SIZE_LIMIT, &contents);
    add_store(gatherer, path, &contents);
  } else if (string_ends_with(path, STORE_EXTENSION) && !*start) {
    // A process may be killed between creating its store and writing to it.
    diagnose(SEVERITY_WARNING, "%s: the store is empty, and is left out", path);
  } else if (overlap) {
    add_earlier_part(gatherer, path, overlap - 1);
  } else {
    add_json(gatherer, file_display_name(path), file);
    return;
  }
  text_finish(&contents);
  fclose(file);
}

static bool has_results_here(void) {
  struct dirent **entries;
  int count = scandir(".", &entries, is_result_name, NULL);
  for (int i = 0; i < count; i++)
    free(entries[i]);
  if (count >= 0)
    free(entries);
  return count > 0;
}

// Binaries only add lines, so by themselves they leave the results to be those of this folder.
static Strings list_files(const Strings *paths, const Strings *passed_over) {
  Strings files = {0};
  bool has_only_binaries = true;
  FOR_EACH (path, paths) {
    add_files(&files, *path, passed_over);
    has_only_binaries &= file_is_binary(*path);
  }
  if (has_only_binaries && has_results_here())
    add_files(&files, ".", passed_over);
  return files;
}

Report report_read(const Strings *paths, const Strings *passed_over, const Request *request) {
  Gatherer gatherer = {.report.request = request};
  Strings files = list_files(paths, passed_over);
  // Stores come first, since they say what to leave out of the others.
  size_t count = 0;
  for (int wants_stores = true; wants_stores >= false; wants_stores--)
    FOR_EACH (file, &files)
      if (string_ends_with(*file, STORE_EXTENSION) == wants_stores) {
        progress_begin("reading result %zu of %zu", ++count, files.count);
        add_file(&gatherer, *file);
        pipeline_keep_up(&gatherer.pipeline, &gatherer.report);
      }
  if (!gatherer.report.count && request->tool)
    fatal("there is no result of the tool '%s'\nWithout --tool, the report shows those that there "
          "are.",
          request->tool);
  if (!gatherer.report.count)
    fatal("there is no result to report on");
  pipeline_complete(&gatherer.pipeline, &gatherer.report);
  progress_hide();
  string_map_finish(&gatherer.seen);
  string_map_finish(&gatherer.overlaps);
  strings_finish(&files);
  return gatherer.report;
}
