#include "report/results.h"

#include "abi/result_format.h"
#include "support/file.h"

#include <inttypes.h>

// Deeper paths than the runtime writes are cut short in the same way, which bounds all recursion.
enum { DEEPEST_ROW = RESULT_DEEPEST_PATH + 1 };

// clang-format off
#define CALL_METRICS {{"calls", "calls", false, false}, {"inclusive_ns", "inclusive", true, false}, \
                      {"self_ns", "self", true, false}}
#define COUNTED(key, heading) {key, heading, false, false}
#define OPTIONAL(key, heading) {key, heading, false, true}

static const ResultKind kinds[] = {
  {"profile", RECORDS_BY_PATH, CALL_METRICS, 1 << SELF_TIME, NULL},
  {"trace", RECORDS_IN_TIME, CALL_METRICS, 1 << SELF_TIME, NULL},
  {"coverage", RECORDS_BY_LINE,
   {OPTIONAL("count", "count"), OPTIONAL("calls", "calls"), OPTIONAL("lines", "lines"),
    OPTIONAL("lines_run", "lines run")}, 1 << COVERAGE_COUNT, NULL},
  {"memory", RECORDS_BY_LINE,
   {COUNTED("reads", "reads"), COUNTED("writes", "writes"), COUNTED("bytes_read", "bytes read"),
    COUNTED("bytes_written", "bytes written")}, 1 << 2 | 1 << 3, "address_space"},
  {"flops", RECORDS_BY_LINE, {COUNTED("flops", "flops")}, 1, "precision"},
};
// clang-format on

typedef struct {
  Results *results;
  JsonDocument document;
} Reader;

static _Noreturn void reject(const Reader *reader, const cJSON *node, const char *problem) {
  fatal("%s: %s\nThis is not an intact result of a shipped tool; run the program again.",
        json_place(&reader->document, node, AT_VALUE), problem);
}

// Null if absent and optional.
static const cJSON *member(const Reader *reader, const cJSON *object, const char *key,
                           cJSON_bool (*has_type)(const cJSON *), bool is_optional) {
  if (!cJSON_IsObject(object))
    reject(reader, object, "expected an object");
  const cJSON *value = cJSON_GetObjectItemCaseSensitive(object, key);
  if (!value && !is_optional)
    reject(reader, object, string_format("'%s' is missing", key));
  if (value && !has_type(value))
    reject(reader, value, string_format("this cannot be %s", json_type_name(value)));
  return value;
}

static uint64_t count_of(const Reader *reader, const cJSON *number, double scale) {
  double value = number ? number->valuedouble * scale : 0;
  if (!(value >= 0 && value < 0x1p63))
    reject(reader, number, "this number is out of range");
  return (uint64_t)(value < 0x1p52 ? value + 0.5 : value);
}

static uint64_t read_count(const Reader *reader, const cJSON *object, const char *key,
                           bool is_optional) {
  return count_of(reader, member(reader, object, key, cJSON_IsNumber, is_optional), 1);
}

static const char *read_string(const Reader *reader, const cJSON *object, const char *key) {
  const char *string = key ? member(reader, object, key, cJSON_IsString, false)->valuestring : "";
  return string_map_intern(&reader->results->strings, string);
}

static Row read_record(const Reader *reader, const cJSON *record) {
  const ResultKind *kind = reader->results->kind;
  Row row = {.key = {read_string(reader, record, "function"), read_string(reader, record, "file"),
                     read_string(reader, record, kind->detail),
                     (unsigned)read_count(reader, record, "line", false)}};
  for (int i = 0; i < MOST_METRICS && kind->metrics[i].key; i++) {
    const cJSON *value =
        member(reader, record, kind->metrics[i].key, cJSON_IsNumber, kind->metrics[i].is_optional);
    row.values[i] = count_of(reader, value, 1);
    row.present |= value ? 1U << i : 0;
  }
  if (!row.present)
    reject(reader, record, string_format("'%s' is missing", kind->metrics[0].key));
  return row;
}

// Paths are in pre-order, each record with its depth.
static void read_records(const Reader *reader, const cJSON *records) {
  Results *results = reader->results;
  Row *path[DEEPEST_ROW + 1] = {&results->root};
  uint64_t previous_depth = 0;
  for (const cJSON *record = records->child; record; record = record->next) {
    Row row = read_record(reader, record);
    if (results->kind->layout == RECORDS_BY_LINE) {
      row_add(row_set_get(&results->records, NULL, row.key), &row);
      continue;
    }
    uint64_t depth = read_count(reader, record, "depth", false);
    if (depth < 1 || depth > previous_depth + 1 || depth > DEEPEST_ROW)
      reject(reader, record, "its depth does not follow from the records before it");
    path[depth] = row_set_get(&results->records, path[depth - 1], row.key);
    row_add(path[depth], &row);
    previous_depth = depth;
  }
}

typedef struct {
  uint64_t process, thread, start, end;
  size_t position;
  const char *function;
  Row *row;
} Span;

static int compare_numbers(uint64_t left, uint64_t right) {
  return (left > right) - (left < right);
}

// Callers come before their callees. A call is written when it ends, so after its callees.
static int compare_spans(const void *left_span, const void *right_span) {
  const Span *left = left_span, *right = right_span;
  int orders[] = {
      compare_numbers(left->process, right->process), compare_numbers(left->thread, right->thread),
      compare_numbers(left->start, right->start), compare_numbers(right->end, left->end),
      compare_numbers(right->position, left->position)};
  FOR_EACH_IN_ARRAY (order, orders)
    if (*order)
      return *order;
  return 0;
}

static bool encloses(const Span *outer, const Span *inner) {
  return outer->process == inner->process && outer->thread == inner->thread &&
         inner->end <= outer->end;
}

static void nest_spans(Results *results, Span *spans, size_t count) {
  const char *none = string_map_intern(&results->strings, "");
  VECTOR(Span *) open = {0};
  // From rows past the deepest path to the last span whose time they have counted.
  Map outermost = {0};
  for (Span *span = spans; span != spans + count; span++) {
    while (open.count && !encloses(*vector_last(&open), span))
      open.count--;
    size_t depth = open.count < RESULT_DEEPEST_PATH ? open.count : RESULT_DEEPEST_PATH;
    span->row = row_set_get(&results->records, depth ? open.items[depth - 1]->row : &results->root,
                            (Key){span->function, none, none, 0});
    uint64_t time = span->end - span->start;
    const Span *counted = map_get(&outermost, span->row);
    bool is_nested = counted && encloses(counted, span);
    if (depth == RESULT_DEEPEST_PATH && !is_nested)
      map_put(&outermost, span->row, span);
    row_add(span->row, &(Row){.values = {1, is_nested ? 0 : time, time}, .present = 7});
    if (open.count)
      (*vector_last(&open))->row->values[SELF_TIME] -= time;
    vector_push(&open, span);
  }
  vector_finish(&open);
  map_finish(&outermost);
}

// Ranks in containers, or on two machines, can have the same process id. A later file's events then
// get one above any real id, or their timelines would be mixed.
static void separate_processes(const Reader *reader, const cJSON *events) {
  enum { ID_LIMIT = 1 << 22 };
  Map *owners = &reader->results->process_owners;
  for (const cJSON *event = events->child; event; event = event->next) {
    uint64_t id = read_count(reader, event, "pid", false);
    for (;; id += ID_LIMIT) {
      char *name = string_format("%" PRIu64, id);
      const char *key = string_map_intern(&reader->results->strings, name);
      free(name);
      if (!map_get(owners, key))
        map_put(owners, key, (void *)reader->document.name);
      if (map_get(owners, key) == reader->document.name)
        break;
    }
    cJSON_SetNumberHelper(cJSON_GetObjectItemCaseSensitive(event, "pid"), (double)id);
  }
}

static void read_events(const Reader *reader, cJSON *events) {
  Results *results = reader->results;
  separate_processes(reader, events);
  VECTOR(Span) spans = {0};
  for (const cJSON *event = events->child; event; event = event->next) {
    if (!string_equals(read_string(reader, event, "ph"), "X"))
      continue;
    uint64_t start = count_of(reader, member(reader, event, "ts", cJSON_IsNumber, false), 1000);
    uint64_t time = count_of(reader, member(reader, event, "dur", cJSON_IsNumber, false), 1000);
    vector_push(&spans, (Span){read_count(reader, event, "pid", false),
                               read_count(reader, event, "tid", false), start, start + time,
                               spans.count, read_string(reader, event, "name"), NULL});
  }
  if (spans.count) {
    qsort(spans.items, spans.count, sizeof *spans.items, compare_spans);
    nest_spans(results, spans.items, spans.count);
  }
  vector_finish(&spans);
  if (!results->events)
    results->events = cJSON_CreateArray();
  while (events->child)
    cJSON_AddItemToArray(results->events, cJSON_DetachItemViaPointer(events, events->child));
}

static void read_kind(const Reader *reader) {
  const cJSON *root = reader->document.root;
  uint64_t version = read_count(reader, root, "version", false);
  if (version < 1 || version > RESULT_FORMAT_VERSION)
    fatal("%s: its format version is %llu, but this instrumentor reads only up to version %d\n"
          "Use the instrumentor that built the program, or a newer one.",
          reader->document.name, (unsigned long long)version, RESULT_FORMAT_VERSION);
  const char *tool = read_string(reader, root, "tool");
  const ResultKind *kind = NULL, *earlier = reader->results->kind;
  FOR_EACH_IN_ARRAY (candidate, kinds)
    if (string_equals(candidate->tool, tool))
      kind = candidate;
  if (!kind)
    reject(reader, cJSON_GetObjectItemCaseSensitive(root, "tool"), "there is no such tool");
  if (earlier && earlier != kind)
    fatal("%s: a result of %s cannot be merged with those of %s\n"
          "Report on one tool at a time, as in instrumentor-%s-*.json.",
          reader->document.name, tool, earlier->tool, tool);
  reader->results->kind = kind;
}

void results_add_file(Results *results, const char *path) {
  Reader reader = {.results = results};
  Text source = file_read(path);
  json_parse(&reader.document, file_display_name(path), &source);
  diagnostics_exit_on_errors();
  const cJSON *root = reader.document.root;
  read_kind(&reader);
  if (results->kind->layout == RECORDS_IN_TIME)
    read_events(&reader, (cJSON *)member(&reader, root, "traceEvents", cJSON_IsArray, false));
  else
    read_records(&reader, member(&reader, root, "records", cJSON_IsArray, false));
  results->dropped += read_count(&reader, root, "dropped", false);
  uint64_t process_count = read_count(&reader, root, "processes", true);
  results->process_count += process_count ? process_count : 1;
  json_finish(&reader.document);
}

void results_complete(Results *results) {
  if (!string_equals(results->kind->tool, "coverage"))
    return;
  FOR_EACH (item, &results->records.rows) {
    Row *row = *item;
    row->values[COVERAGE_LINES] = row->present >> COVERAGE_COUNT & 1;
    row->values[COVERAGE_LINES_RUN] = row->values[COVERAGE_COUNT] != 0;
  }
}

void results_finish(Results *results) {
  row_set_finish(&results->records);
  vector_finish(&results->root.children);
  string_map_finish(&results->strings);
  cJSON_Delete(results->events);
  map_finish(&results->process_owners);
}
