#include "report/read/inputs.h"

#include "abi/result_writer.h"
#include "abi/stream.h"
#include "report/passes/pipeline.h"
#include "report/progress.h"
#include "report/read/input_list.h"
#include "report/read/json_results.h"
#include "report/read/listings.h"
#include "report/read/stores.h"
#include "support/file.h"
#include "support/output.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  Report report;
  Pipeline pipeline;
  InputList *inputs;
  // What has been read: the tools of stores, which can have several names; and results.
  StringMap seen;
  // From the paths of results whose later records a store has too, to the size of their earlier
  // ones plus 1.
  StringMap overlaps;
  // The file that is being read, for a failure to close.
  FILE *file;
  // The report has a part of some file that has turned out to be damaged.
  bool is_spoilt;
} Gatherer;

static bool is_first_time(Gatherer *gatherer, const char *key) {
  size_t count = gatherer->seen.table.count;
  string_map_intern(&gatherer->seen, key);
  return gatherer->seen.table.count != count;
}

// A copy of one process's result is the same result. Two reports may be alike by chance.
static bool is_new_result(Gatherer *gatherer, const char *path, const Document *document) {
  struct stat status = {0};
  fstat(fileno(document->file), &status);
  char *key;
  if (cJSON_HasObjectItem(document->outline.root, "pid")) {
    Text contents = file_map(path);
    key = string_format("%" PRIx64, hash_bytes(HASH_SEED, contents.data, contents.length));
    file_unmap(&contents);
  } else {
    key = string_format("%jx:%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
  }
  bool is_new = is_first_time(gatherer, key);
  free(key);
  return is_new;
}

// Takes over the gatherer's file, which has the contents of `path` or a part of them.
static void add_json(Gatherer *gatherer, const char *name, const char *path) {
  Document document = document_open(name, gatherer->file);
  if (is_new_result(gatherer, path, &document))
    json_read_results(&gatherer->report, &document);
  gatherer->file = NULL;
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
                    gatherer->report.request->tools.count;
    if (is_meant && is_first_time(gatherer, key))
      add_stored_tool(gatherer, path, &store, tool);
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
  if (size) {
    fclose(gatherer->file);
    gatherer->file = fmemopen(json.data, json.length, "r");
    add_json(gatherer, path, path);
  }
  text_finish(&json);
}

static char *copy_of_pipe(FILE *pipe) {
  static unsigned count;
  char *path = string_format("%s/piped-%u", folder_for_temporaries(), count++), buffer[BUFSIZ];
  Sink copy = sink_open(path);
  for (size_t length; (length = fread(buffer, 1, sizeof buffer, pipe)); sink_drain(&copy))
    text_append_bytes(&copy.text, buffer, length);
  sink_close(&copy);
  if (pipe != stdin)
    fclose(pipe);
  return path;
}

// A file is read twice, so what comes through a pipe is kept first. Null sets errno.
static FILE *open_seekable(Input *input) {
  if (!input->copy_path) {
    FILE *file = string_equals(input->path, "-") ? stdin : fopen(input->path, "re");
    if (!file || (file != stdin && fseek(file, 0, SEEK_SET) == 0))
      return file;
    input->copy_path = copy_of_pipe(file);
  }
  return fopen(input->copy_path, "re");
}

static void add_open_file(Gatherer *gatherer, const Input *input) {
  const char *path = input->path;
  char start[sizeof STORE_MAGIC] = "",
                    *absolute = gatherer->overlaps.table.count ? path_absolute(path) : NULL;
  uintptr_t overlap = absolute ? (uintptr_t)string_map_get(&gatherer->overlaps, absolute) : 0;
  free(absolute);
  ssize_t length = pread(fileno(gatherer->file), start, sizeof start, 0);
  bool is_named_as_store = string_ends_with(path, STORE_EXTENSION);
  if (length > 0 && store_has_magic(start, (size_t)length)) {
    Text contents = {0};
    descriptor_read_all(fileno(gatherer->file), NO_SIZE_LIMIT, &contents);
    add_store(gatherer, path, &contents);
  } else if (is_named_as_store && !*start) {
    // A process may be killed between creating its store and writing to it.
    diagnose(SEVERITY_WARNING, "%s: the store is empty, and is left out", path);
  } else if (is_named_as_store) {
    fatal("%s: the store is damaged\nCopy it again, or run the program again.", path);
  } else if (!length) {
    fatal("%s: the file is empty\nIts disk may have been full. Run the program again.",
          file_display_name(path));
  } else if (overlap) {
    add_earlier_part(gatherer, path, overlap - 1);
  } else {
    add_json(gatherer, file_display_name(path), input->copy_path ? input->copy_path : path);
  }
}

// False if the file cannot be read or is damaged, which has then been said.
static bool try_to_add(Gatherer *gatherer, const Input *input, int error) {
  jmp_buf way_out;
  if (setjmp(way_out)) {
    diagnostics_catch(NULL);
    return false;
  }
  diagnostics_catch(&way_out);
  if (!gatherer->file)
    fatal("%s: cannot read: %s", input->path, strerror(error));
  add_open_file(gatherer, input);
  diagnostics_catch(NULL);
  return true;
}

// A process that ends leaves a result in the place of its store.
static void add_successor(InputList *inputs, const Input *gone) {
  Input result = {path_with_extension(gone->path, ".json"), gone->run, .is_listed = true};
  vector_push(&inputs->files, result);
}

static void add_input(Gatherer *gatherer, Input *input) {
  if (!input->is_listed && file_is_binary(input->path)) {
    listings_read(&gatherer->report, input->path);
    return;
  }
  gatherer->file = open_seekable(input);
  int error = gatherer->file ? 0 : errno;
  if (error && !input->is_listed)
    fatal("%s: cannot read: %s\nCheck the path.", input->path, strerror(error));
  if (error == ENOENT && string_ends_with(input->path, STORE_EXTENSION))
    add_successor(gatherer->inputs, input);
  if (error == ENOENT)
    return;
  size_t begun_count = gatherer->report.begun_count;
  gatherer->report.run = input->run;
  input->is_damaged = !try_to_add(gatherer, input, error);
  gatherer->is_spoilt |= input->is_damaged && gatherer->report.begun_count != begun_count;
  struct stat status;
  if (stat(input->path, &status) == 0 && status.st_mtime > gatherer->report.date)
    gatherer->report.date = status.st_mtime;
  if (gatherer->file)
    fclose(gatherer->file);
}

// Stores come first, since they say what to leave out of the others. The list may grow.
static void add_inputs(Gatherer *gatherer) {
  const InputList *inputs = gatherer->inputs;
  size_t count = 0;
  for (int wants_stores = true; wants_stores >= false; wants_stores--)
    for (size_t i = 0; i < inputs->files.count; i++) {
      Input *input = &inputs->files.items[i];
      if (input->is_damaged || string_ends_with(input->path, STORE_EXTENSION) != wants_stores)
        continue;
      progress_begin("reading result %zu of %zu", ++count, inputs->files.count);
      add_input(gatherer, input);
      if (gatherer->is_spoilt)
        FOR_EACH (results, &gatherer->report)
          profile_finish(&(*results)->pending);
      pipeline_keep_up(&gatherer->pipeline, &gatherer->report);
    }
  string_map_finish(&gatherer->seen);
  string_map_finish(&gatherer->overlaps);
}

// What has been added cannot be taken out again. So if a file is damaged in its middle, the first
// round only finds all such files, and a second reads the others.
static Gatherer gather(InputList *inputs, const Request *request, KeptSymbols *symbols) {
  for (;;) {
    Gatherer gatherer = {{.request = request, .has_several_runs = inputs->run_count > 1},
                         {.symbols = symbols},
                         .inputs = inputs};
    add_inputs(&gatherer);
    if (!gatherer.is_spoilt)
      return gatherer;
    pipeline_finish(&gatherer.pipeline);
    report_finish(&gatherer.report);
  }
}

static void describe_inputs(Report *report, const Strings *paths, const InputList *inputs) {
  FOR_EACH (input, &inputs->files)
    if (input->is_damaged)
      strings_add(&report->damaged, file_display_name(input->path));
  char *caution = !report->damaged.count
                      ? NULL
                      : string_format(report->damaged.count == 1
                                          ? "%s is damaged, and is left out"
                                          : "%s and %zu more are damaged, and are left out",
                                      report->damaged.items[0], report->damaged.count - 1);
  report->name = string_format("%s%s", paths->items[0], paths->count > 1 ? " and more" : "");
  report->has_repeats = inputs->has_repeats;
  if (inputs->note.command) {
    report->command = string_copy(inputs->note.command);
    report->date = inputs->note.started;
  }
  FOR_EACH (results, report) {
    (*results)->has_failed |= inputs->note.has_failed;
    if (report->damaged.count)
      texts_add(&(*results)->cautions, results_intern(*results, caution));
  }
  free(caution);
}

static void check_has_tools(const Report *report, const Strings *paths) {
  FOR_EACH (tool, &report->request->tools) {
    bool is_found = false;
    FOR_EACH (results, report)
      is_found |= string_equals((*results)->tool, *tool);
    if (!is_found)
      fatal("%s: there is no result of the tool '%s'\nWithout --tool, the report shows those that "
            "there are.",
            paths->items[0], *tool);
  }
  if (!report->count)
    fatal("there is no result to report on");
}

Report report_read(const Strings *paths, const Strings *passed_over, const Request *request) {
  InputList inputs = input_list_make(paths, passed_over);
  KeptSymbols symbols = {0};
  FOR_EACH (path, &inputs.symbol_paths)
    kept_symbols_read(&symbols, *path);
  symbols.takes_more = request->symbols_path;
  Gatherer gatherer = gather(&inputs, request, &symbols);
  check_has_tools(&gatherer.report, paths);
  pipeline_complete(&gatherer.pipeline, &gatherer.report);
  progress_hide();
  if (request->symbols_path)
    kept_symbols_write(&symbols, request->symbols_path);
  describe_inputs(&gatherer.report, paths, &inputs);
  kept_symbols_finish(&symbols);
  input_list_finish(&inputs);
  return gatherer.report;
}
