// A process can write a result more than once: before an exec, or when it unloads its last
// instrumented library and loads another. The head of the file names the process, so a later writer
// knows to keep what is there. It appends, so that its cost does not grow with what came before.
#include "core/results.h"

#include "abi/clock.h"
#include "abi/result_writer.h"
#include "abi/walk_tool.h"
#include "core/releases.h"
#include "core/text.h"

enum { BUFFER_SIZE = 60 << 10 };

typedef struct {
  ResultWriter writer;
  Walk walk;
  ResultTotals totals;
  Process *process;
  int descriptor;
  long failure;
  char name[LONGEST_NAME], temporary_name[LONGEST_NAME + 8];
  char buffer[BUFFER_SIZE];
} Output;

static void flush(ResultWriter *writer) {
  Output *output = writer->context;
  if (!output->failure)
    output->failure = file_write(output->descriptor, writer->buffer, writer->length);
  writer->length = 0;
}

static void *allocate(Walk *walk, size_t size) {
  return heap_allocate(&((Output *)walk->context)->process->heap, size);
}

static void release(Walk *walk, void *memory) {
  heap_free(&((Output *)walk->context)->process->heap, memory);
}

// Its buffer starts with the head of the result.
static Output *output_create(Process *process, const Tool *tool) {
  Output *output = heap_allocate(&process->heap, sizeof *output);
  if (!output)
    return NULL;
  output->process = process;
  output->descriptor = -1;
  output->writer = (ResultWriter){output->buffer, 0, BUFFER_SIZE, flush, .context = output};
  output->walk =
      (Walk){&process->recording->store.view, clock_ticks(), allocate, release, .context = output};
  result_write_head(&output->writer, &process->identity, 1, tool->shape);
  return output;
}

static void output_destroy(Output *output) {
  if (output->descriptor >= 0)
    SYSTEM(SYS_close, output->descriptor);
  release(&output->walk, output);
}

// Opens the file, and tells whether it starts with our head.
static bool open_own(Output *output) {
  int folder = folder_open(&output->process->folder);
  if (output->descriptor >= 0)
    SYSTEM(SYS_close, output->descriptor);
  output->descriptor =
      folder < 0 ? folder : system_open(folder, output->name, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
  size_t length = output->writer.length;
  char *found = output->descriptor >= 0 ? allocate(&output->walk, length + 1) : NULL;
  output->buffer[length] = '\0';
  bool is_own = found && system_read_at(output->descriptor, found, length, 0) > 0 &&
                text_equals(found, output->buffer);
  release(&output->walk, found);
  return is_own;
}

bool results_are_foreign(Process *process, const Tool *tool, const char *stem) {
  Output *output = output_create(process, tool);
  if (!output)
    return false;
  text_format(output->name, sizeof output->name, "%s.json", stem);
  bool is_foreign = file_id(folder_open(&process->folder), output->name).inode && !open_own(output);
  output_destroy(output);
  return is_foreign;
}

// If the tail starts with that list, this keeps its items and moves past it.
static void keep_list(Output *output, char **tail, const char *start, Ref *items) {
  char *end = *tail;
  if (!text_after(end, start))
    return;
  while (*end && !text_after(end, RESULT_LIST_END))
    end++;
  if (!*end)
    return;
  *end = '\0';
  *items = store_intern_text(&output->process->recording->store, *tail + strlen(start));
  *tail = end + strlen(RESULT_LIST_END);
}

static uint64_t find_number(const char *text, const char *key) {
  const char *value = text_after_first(text, key);
  uint64_t number = 0;
  if (value)
    text_scan_number(&value, &number);
  return number;
}

#define MEMBER(key) "\"" key "\":"

static void keep_totals(StoreTool *record, const char *totals) {
  record->earlier_dropped = find_number(totals, RESULT_DROPPED_KEY);
  for (DropCause cause = 0; cause < DROP_CAUSE_COUNT; cause++) {
    char key[sizeof(DropCauseTexts)];
    text_format(key, sizeof key, MEMBER("%s"), drop_cause_texts(cause)->key);
    record->earlier_dropped_for[cause] = find_number(totals, key);
  }
  record->earlier_samples = find_number(totals, MEMBER(RESULT_SAMPLE_COUNT_KEY));
  __atomic_fetch_add(&record->sampled_us, find_number(totals, MEMBER(RESULT_SAMPLED_KEY)),
                     __ATOMIC_RELAXED);
  __atomic_fetch_add(&record->squared_us, find_number(totals, MEMBER(RESULT_SQUARED_KEY)),
                     __ATOMIC_RELAXED);
  record->earlier_own_cost_ns = find_number(totals, MEMBER(RESULT_OWN_COST_KEY));
  record->had_folded_paths = text_after_first(totals, MEMBER(RESULT_FOLDED_KEY)) != NULL;
  record->saw_mixed_code |= text_after_first(totals, MEMBER(RESULT_MIXED_KEY)) != NULL;
  record->is_slowed |= text_after_first(totals, MEMBER(RESULT_SLOWED_KEY)) != NULL;
}

// Keeps what follows the records of an earlier writer, since ours will take its place.
static void keep_tail(Output *output, StoreTool *record, char *tail) {
  char *totals = tail + strlen(tail);
  while (totals != tail && !text_after(totals, RESULT_DROPPED_KEY))
    totals--;
  keep_totals(record, totals);
  const char *elsewhere = text_after_first(totals, MEMBER(RESULT_UNRUN_ELSEWHERE_KEY));
  if (elsewhere)
    text_scan_number(&elsewhere, &output->process->ancestors_modules);
#define KEEP_LIST(key, name)                                                                       \
  keep_list(output, &tail, RESULT_LIST_START(key), &record->earlier_##name);
  LISTS_AFTER_RECORDS(KEEP_LIST)
}

static void find_earlier_records(Output *output, StoreTool *record) {
  uint64_t size = file_status(output->descriptor, "").size;
  for (uint64_t length = 0; !record->earlier_size && length < size;) {
    length = 4 * length + LONGEST_NAME < size ? 4 * length + LONGEST_NAME : size;
    char *text = allocate(&output->walk, length + 1);
    if (!text)
      return;
    system_read_at(output->descriptor, text, length, size - length);
    for (char *end = text; *end && !record->earlier_size; end++)
      if (text_after(end, RESULT_RECORDS_END)) {
        keep_tail(output, record, end + strlen(RESULT_RECORDS_END));
        record->earlier_size = size - length + (uint64_t)(end - text);
      }
    release(&output->walk, text);
  }
}

static void append(Output *output, const StoreTool *record) {
  output->writer.has_items = record->earlier_size > output->writer.length;
  output->writer.length = 0;
  // The earlier writer may have told of any source, so these must match none.
  memset(output->writer.told_sources, UINT8_MAX, sizeof output->writer.told_sources);
  file_truncate(output->descriptor, record->earlier_size);
  SYSTEM(SYS_lseek, output->descriptor, record->earlier_size, SEEK_SET);
  output->totals = result_write_rest(&output->writer, &output->walk, record);
}

static void replace(Output *output, const StoreTool *record) {
  Process *process = output->process;
  if (output->descriptor >= 0)
    SYSTEM(SYS_close, output->descriptor);
  text_format(output->temporary_name, sizeof output->temporary_name, ".instrumentor-%llx",
              (unsigned long long)store_header(output->walk.store)->id);
  int descriptor = output->descriptor =
      folder_create_file(&process->folder, output->temporary_name);
  if (descriptor < 0) {
    output->failure = descriptor;
    return;
  }
  output->totals = result_write_rest(&output->writer, &output->walk, record);
  output->descriptor = -1;
  long failure = SYSTEM(SYS_close, descriptor);
  int folder = folder_open(&process->folder);
  output->failure = output->failure ? output->failure : failure;
  if (output->failure ||
      (output->failure = SYSTEM(RENAME_CALL, folder, output->temporary_name, folder, output->name)))
    SYSTEM(SYS_unlinkat, folder, output->temporary_name, 0);
}

static void tell_outcome(const Output *output, const Tool *tool) {
  Process *process = output->process;
  const char *folder = process->folder.path;
  if (output->failure && *tool->store_name)
    log_message(&process->log, LOG_ERROR,
                "%s/%s: cannot write: %s; 'instrumentor report' can read %s instead", folder,
                output->name, text_of_error(output->failure), tool->store_name);
  else if (output->failure)
    log_message(&process->log, LOG_ERROR,
                "%s/%s: cannot write: %s; set INSTRUMENTOR_OUTPUT_PATH to another folder", folder,
                output->name, text_of_error(output->failure));
  else
    log_message(&process->log, tool->record->earlier_size ? LOG_DEBUG : LOG_INFO, "wrote %s/%s",
                folder, output->name);
  for (DropCause cause = 0; cause < DROP_CAUSE_COUNT; cause++) {
    uint64_t count = output->totals.dropped_for[cause],
             earlier = tool->record->earlier_dropped_for[cause];
    if (count > earlier)
      log_message(&process->log, LOG_WARN, "%llu events were dropped, since %s",
                  (unsigned long long)(count - earlier), drop_cause_texts(cause)->reason);
  }
}

// Whether the open file's head has this process's id and start, and then `rest`. Another release in
// this very process may have written it.
static bool has_own_identity(Output *output, const char *rest) {
  const ProcessIdentity *identity = &output->process->identity;
  char head[LONGEST_NAME] = "", wanted[LONGEST_NAME];
  system_read_at(output->descriptor, head, sizeof head - 1, 0);
  text_format(wanted, sizeof wanted, ",\"pid\":%llu,\"started\":%llu,%s",
              (unsigned long long)identity->pid, (unsigned long long)identity->started, rest);
  return text_after_first(head, wanted);
}

// Version 0.1.0 claims no name, and so may take ours. Only its head ends its line after those two.
static bool is_contested(Output *output) {
  return has_own_identity(output, "\n") || output->process->may_be_overwritten;
}

void results_remove_foreign(Process *process, const Tool *tool, const char *stem) {
  Output *output = output_create(process, tool);
  if (!output)
    return;
  text_format(output->name, sizeof output->name, "%s.json", stem);
  if (!open_own(output) && output->descriptor >= 0 && !has_own_identity(output, ""))
    SYSTEM(SYS_unlinkat, folder_open(&process->folder), output->name, 0);
  output_destroy(output);
}

static bool write_result(Process *process, const Tool *tool) {
  const StoreHeader *header = store_header(&process->recording->store.view);
  bool has_windows = header->awaits_attach && shape_has(tool->shape, MEASURES_TIME);
  if (has_windows && header->saved_window == header->window)
    return true;
  StoreTool *record = tool->record;
  if (record && record->has_stream) {
    log_message(&process->log, LOG_INFO, "wrote %s/%s, and its stream beside it",
                process->folder.path, tool->store_name);
    return true;
  }
  Output *output = record ? output_create(process, tool) : NULL;
  if (!output) {
    log_message(&process->log, LOG_ERROR, "there is no memory for the result of the %s tool",
                shape_text(tool->shape, SHAPE_NAME));
    return false;
  }
  const char *stem = walk_text(&output->walk, record->stem);
  if (has_windows)
    text_format(output->name, sizeof output->name, "%s.%u.json", stem, header->window);
  else
    text_format(output->name, sizeof output->name, "%s.json", stem);
  bool is_own = !has_windows && open_own(output);
  if (!is_own && !has_windows && is_contested(output)) {
    releases_warn(process, output->name);
    text_format(output->name, sizeof output->name, "%s_v%u.json", stem, KIT_VERSION);
    is_own = open_own(output);
  }
  if (is_own && !record->is_in_result)
    find_earlier_records(output, record);
  if (process->ancestors_modules == process->modules)
    output->walk.unrun_elsewhere = process->modules;
  __atomic_store_n(&record->is_in_result, !has_windows, __ATOMIC_RELEASE);
  (is_own && record->earlier_size ? append : replace)(output, record);
  if (output->walk.is_incomplete && !output->failure)
    output->failure = -ENOMEM;
  tell_outcome(output, tool);
  bool is_written = !output->failure;
  output_destroy(output);
  return is_written;
}

bool results_write(Process *process) {
  Store *store = &process->recording->store;
  // This frees a descriptor, should the program have used all the others. It can be opened again.
  file_release(&store->file);
  bool is_written = true;
  for (const Tool *tool = process->tools; tool; tool = tool->next)
    is_written &= write_result(process, tool);
  return is_written;
}

void results_remove_store(Process *process) {
  int folder = folder_open(&process->folder);
  store_header(&process->recording->store.view)->end_ticks = clock_ticks();
  for (const Tool *tool = process->tools; tool; tool = tool->next)
    if (*tool->store_name && !(tool->record && tool->record->has_stream) &&
        file_is(folder, tool->store_name, process->recording->store.file.id))
      SYSTEM(SYS_unlinkat, folder, tool->store_name, 0);
}
