#include "report/read/merge.h"

#include "abi/result_format.h"
#include "abi/store.h"
#include "report/read/findings.h"
#include "report/passes/symbols.h"
#include "report/read/timeline.h"

#include <inttypes.h>

// Deeper paths than the runtime writes are cut short in the same way, which bounds all recursion. A
// line or a library's function may lie under the deepest call.
enum { DEEPEST_ROW = RESULT_DEEPEST_PATH + 2 };

typedef struct {
  Results *results;
  Process *process;
  // Paths are in pre-order, each record with its depth.
  Row *path[DEEPEST_ROW + 1];
  uint64_t depth;
  const Owner *thread;
} Merger;

static Row read_row(Results *results, const Reader *reader, const cJSON *record, MetricSet wanted) {
  const Layout *layout = &results->layout;
  Row row = {.key = findings_read_place(results, reader, record, layout->label)};
  row.key.is_line = reader_count(reader, record, RESULT_AT_LINE_KEY, OPTIONAL);
  for (unsigned i = 0; i < layout->metrics.count; i++) {
    const Metric *metric = &layout->metrics.items[i];
    if (metric->derivation != FROM_RECORDS || !(wanted >> i & 1))
      continue;
    const cJSON *value = reader_member(reader, record, metric->key, cJSON_IsNumber,
                                       metric->is_optional ? OPTIONAL : REQUIRED);
    row.values[i] = reader_scaled(reader, value, 0);
    row.present |= value ? 1U << i : 0;
  }
  if (!row.present && layout->metrics.count && !cJSON_HasObjectItem(record, RESULT_BRANCHES_KEY))
    reader_reject(reader, record, "'%s' is missing", layout->metrics.items[0].key);
  return row;
}

static uint64_t read_item(const Reader *reader, const cJSON *list, int position,
                          const char *expected) {
  const cJSON *number = cJSON_GetArrayItem(list, position);
  if (!cJSON_IsNumber(number))
    reader_reject(reader, list, "expected %s", expected);
  return reader_scaled(reader, number, 0);
}

static void read_ways(Ways *ways, const Reader *reader, const cJSON *record) {
  static const char expected[] = "a branch, a successor and a count";
  READER_FOR_EACH(way, reader, record, RESULT_BRANCHES_KEY)
  ways_add(ways, (Way){read_item(reader, way, 0, expected), read_item(reader, way, 1, expected),
                       read_item(reader, way, 2, expected)});
}

static Row *add_row(Merger *merger, Row *parent, Row row, const Owner *thread) {
  Results *results = merger->results;
  row.key.owner = row.key.owner ? row.key.owner : results_owner(results, thread);
  Row *sum = row_set_get(&results->records.set, parent, row.key);
  row_add(&results->layout, sum, &row);
  results_add_share(results, &results->records, row.key, thread,
                    row_weight(&results->layout, &row));
  return sum;
}

static const Owner *read_thread(Merger *merger, const Reader *reader, const cJSON *record) {
  return owners_thread(&merger->results->owners, merger->process,
                       reader_count(reader, record, RESULT_THREAD_KEY, OPTIONAL));
}

// The threads' shares need not add up to the whole, so they serve only where threads are compared.
static void add_site(Merger *merger, const Reader *reader, const cJSON *record, Row row) {
  static const char expected[] = "a thread and a value for each column";
  Results *results = merger->results;
  const Layout *layout = &results->layout;
  Division division = results->request->division;
  const cJSON *kernel = reader_member(reader, record, RESULT_KERNEL_KEY, cJSON_IsString, OPTIONAL);
  if (division == BY_KERNEL && layout->kind == RECORDS_BY_SITE)
    row.key.owner = owners_kernel(&results->owners,
                                  results_intern(results, kernel ? kernel->valuestring : "(host)"));
  bool has_shares = !kernel && cJSON_HasObjectItem(record, RESULT_SHARES_KEY);
  if (!has_shares || division != BY_THREAD) {
    const Owner *thread = kernel ? owners_thread(&results->owners, merger->process, 0)
                                 : read_thread(merger, reader, record);
    row.key.owner = row.key.owner ? row.key.owner : results_owner(results, thread);
    Row *sum = has_shares ? row_set_get(&results->records.set, NULL, row.key)
                          : add_row(merger, NULL, row, thread);
    if (has_shares)
      row_add(layout, sum, &row);
    read_ways(&sum->ways, reader, record);
  }
  READER_FOR_EACH(share, reader, record, has_shares ? RESULT_SHARES_KEY : "") {
    const Owner *thread =
        owners_thread(&results->owners, merger->process, read_item(reader, share, 0, expected));
    for (unsigned i = 0; i < layout->metrics.count; i++)
      if (row.present >> i & 1 && !layout->metrics.items[i].is_extra)
        row.values[i] = read_item(reader, share, (int)i + 1, expected);
    if (division == BY_THREAD)
      add_row(merger, NULL, row, thread);
    else
      results_add_share(results, &results->records, row.key, thread, row_weight(layout, &row));
  }
}

static void add_path(Merger *merger, const Reader *reader, const cJSON *record, Row row) {
  Results *results = merger->results;
  uint64_t depth = reader_count(reader, record, "depth", REQUIRED);
  if (depth < 1 || depth > merger->depth + 1 || depth > DEEPEST_ROW)
    reader_reject(reader, record, "its depth does not follow from the records before it");
  merger->depth = depth;
  if (depth == 1)
    merger->thread = read_thread(merger, reader, record);
  merger->path[depth] = add_row(merger, merger->path[depth - 1], row, merger->thread);
  READER_FOR_EACH(sample, reader, record,
                  results->layout.metrics.count >= TIMED_COLUMNS ? RESULT_SAMPLES_KEY : "")
  vector_push(&results->samples,
              (Sample){merger->path[depth], merger->thread,
                       results_intern(results, reader_string(reader, sample, "object")),
                       (uint32_t)reader_count(reader, sample, "address", REQUIRED),
                       (uint32_t)reader_count(reader, sample, "modified", REQUIRED),
                       reader_count(reader, sample, "ns", REQUIRED)});
}

// A record with no depth is that of a site.
static void add_record(const Reader *reader, const cJSON *record, void *context) {
  Merger *merger = context;
  Row row = read_row(merger->results, reader, record, UINT32_MAX);
  if (merger->results->layout.kind == RECORDS_BY_SITE ||
      !cJSON_GetObjectItemCaseSensitive(record, "depth"))
    add_site(merger, reader, record, row);
  else
    add_path(merger, reader, record, row);
}

// In a report, the addresses have been looked up, and only a table has their lines.
static void add_sampled_lines(Merger *merger, const Reader *reader, const cJSON *result) {
  Results *results = merger->results;
  FOR_EACH (table, &results->layout.tables)
    READER_FOR_EACH(item, reader, result, table->is_of_samples ? table->name : "") {
      Row row = read_row(results, reader, item, table->metrics);
      row.key.owner = results_owner(results, read_thread(merger, reader, item));
      row_add(&results->layout, row_set_get(&results->sampled_lines.set, NULL, row.key), &row);
    }
}

static void note_build(Results *results, const Reader *reader, const cJSON *result,
                       const char *program) {
  uint64_t build = reader_count(reader, result, "build", OPTIONAL);
  if (build && !results->build) {
    results->build = build;
    results->program = program;
  }
  if (!build || build == results->build || results->mixes_builds)
    return;
  results->mixes_builds = true;
  diagnose(SEVERITY_WARNING,
           "%s: this result of %s is merged with one of a different %s %s\n"
           "To compare them instead, use --diff.",
           reader->name, program, program == results->program ? "build of" : "program,",
           results->program);
}

static const char *read_optional_text(Results *results, const Reader *reader, const cJSON *object,
                                      const char *key) {
  const cJSON *text = reader_member(reader, object, key, cJSON_IsString, OPTIONAL);
  return results_intern(results, text ? text->valuestring : "");
}

static Process *read_process(Results *results, const Reader *reader, const cJSON *result) {
  const cJSON *rank = reader_member(reader, result, "rank", cJSON_IsNumber, OPTIONAL);
  Process *process =
      owners_process(&results->owners, reader_count(reader, result, "run", OPTIONAL),
                     (Process){.pid = reader_count(reader, result, "pid", OPTIONAL),
                               .rank = rank ? (int32_t)reader_scaled(reader, rank, 0) : NO_RANK,
                               .program = read_optional_text(results, reader, result, "program"),
                               .host = read_optional_text(results, reader, result, "host")});
  note_build(results, reader, result, read_optional_text(results, reader, result, "program"));
  READER_FOR_EACH(thread, reader, result, "threads")
  owners_thread(&results->owners, process, reader_count(reader, thread, "id", REQUIRED))->name =
      results_intern(results, reader_string(reader, thread, "name"));
  return process;
}

static void read_totals(Results *results, const Reader *reader, const cJSON *result,
                        bool is_unfinished) {
  results->dropped += reader_count(reader, result, "dropped", REQUIRED);
  results->saw_mixed_code |=
      cJSON_IsTrue(reader_member(reader, result, RESULT_MIXED_KEY, cJSON_IsBool, OPTIONAL));
  const cJSON *processes = reader_member(reader, result, "processes", cJSON_IsNumber, OPTIONAL);
  uint64_t count = processes ? reader_scaled(reader, processes, 0) : 1;
  results->process_count += count;
  results->lacks_shares |= count > 1 && results->layout.kind != RECORDS_IN_TIME;
  results->unfinished_count += is_unfinished + reader_count(reader, result, "unfinished", OPTIONAL);
  results->is_sampled |= cJSON_HasObjectItem(result, "samples");
  results->sample_count += reader_count(reader, result, "samples", OPTIONAL);
}

static Merged merge_result(Report *report, Document *document, const cJSON *result,
                           bool is_unfinished) {
  enum { MOST_WAITING_SAMPLES = 1 << 20 };
  const Reader *reader = &document->outline;
  const char *tool = reader_string(reader, result, "tool");
  if (report->request->tool && !string_equals(tool, report->request->tool))
    return (Merged){0};
  Layout layout = layout_read(reader, result);
  Results *results = report_section(report, tool, &layout);
  READER_FOR_EACH(key, reader, result, RESULT_EXTRA_COLUMNS_KEY)
  if (cJSON_IsString(key))
    layout_add_extra(&results->layout, key->valuestring);
  if (report->request->division == BY_KERNEL && results->layout.kind == RECORDS_BY_SITE)
    layout_add_extra(&results->layout, RESULT_LAUNCHES_KEY);
  read_totals(results, reader, result, is_unfinished);
  Merger merger = {results, read_process(results, reader, result), .path = {&results->root}};
  if (results->layout.kind == RECORDS_IN_TIME)
    timeline_read(results, merger.process, document, result);
  else
    document_visit(document, reader_member(reader, result, "records", cJSON_IsArray, REQUIRED),
                   add_record, &merger);
  add_sampled_lines(&merger, reader, result);
  findings_read(results, reader, result);
  if (results->samples.count > MOST_WAITING_SAMPLES)
    symbols_place_samples(results);
  return (Merged){results, merger.process};
}

Merged merge_document(Report *report, Document *document, bool is_unfinished) {
  const Reader *reader = &document->outline;
  uint64_t version = reader_count(reader, reader->root, "version", REQUIRED);
  if (version < 1 || version > RESULT_FORMAT_VERSION)
    fatal("%s: its format version is %" PRIu64
          ", but this instrumentor reads only up to version %d\n"
          "Use the instrumentor that built the program, or a newer one.",
          reader->name, version, RESULT_FORMAT_VERSION);
  if (!cJSON_HasObjectItem(reader->root, "tools"))
    return merge_result(report, document, reader->root, is_unfinished);
  Merged merged = {0};
  READER_FOR_EACH(section, reader, reader->root, "tools")
  merged = merge_result(report, document, section, is_unfinished);
  return merged;
}

void merge_complete(Report *report) {
  FOR_EACH (results, report) {
    symbols_place_samples(*results);
    if ((*results)->layout.kind == RECORDS_IN_TIME)
      timeline_form_paths(*results);
    findings_sort(*results);
  }
}
