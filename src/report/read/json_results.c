#include "report/read/json_results.h"

#include "abi/store.h"
#include "report/read/json_events.h"
#include "report/read/layouts.h"

#include <inttypes.h>

static ResultCode read_code(const Reader *reader, const cJSON *object) {
  return (ResultCode){reader_string(reader, object, "object"),
                      reader_optional_string(reader, object, "identity"),
                      (uint32_t)reader_count(reader, object, "address", REQUIRED),
                      (uint32_t)reader_count(reader, object, "modified", REQUIRED)};
}

static ResultPlace read_place(const Reader *reader, const cJSON *object) {
  const char *function = reader_string(reader, object, "function"),
             *file = reader_string(reader, object, "file");
  ResultPlace place = {function, file, reader_optional_string(reader, object, RESULT_CATEGORY_KEY),
                       (uint32_t)reader_count(reader, object, "line", REQUIRED),
                       .is_line = reader_count(reader, object, RESULT_AT_LINE_KEY, OPTIONAL)};
  const cJSON *code = cJSON_GetObjectItemCaseSensitive(object, RESULT_CODE_KEY);
  if (cJSON_IsObject(code)) {
    place.code = read_code(reader, code);
    place.is_same_frame = reader_flag(reader, code, "is_same_frame");
  }
  return place;
}

// A tool may have a column of one of these names, so a member of another type is passed over.
static void read_details_of_call(Results *results, const Reader *reader, const cJSON *record,
                                 Location *call) {
  const cJSON *called_at = cJSON_GetObjectItemCaseSensitive(record, RESULT_CALLED_AT_KEY),
              *origin = cJSON_GetObjectItemCaseSensitive(record, RESULT_ORIGIN_KEY);
  if (cJSON_IsObject(called_at)) {
    call->call_file = results_intern_path(results, reader_string(reader, called_at, "file"));
    call->call_line = (uint32_t)reader_count(reader, called_at, "line", REQUIRED);
  }
  if (cJSON_IsString(origin) && string_is_one_of(origin->valuestring, ORIGIN_NAMES))
    call->origin = (uint8_t)(ORIGIN_OWN + reader_choice(reader, origin, ORIGIN_NAMES));
  call->is_from_report = call->origin && results->layout.has_call_sites;
  results->has_shortened_paths |= location_is_foreign(call);
  call->is_inlined =
      (bool)cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(record, RESULT_INLINED_KEY));
}

// Returns the set of those that it has.
static MetricSet read_values(const Layout *layout, const Reader *reader, const cJSON *record,
                             uint64_t *values) {
  MetricSet present = 0;
  for (unsigned i = 0; i < layout->metrics.count; i++) {
    const Metric *metric = &layout->metrics.items[i];
    if (metric->derivation != FROM_RECORDS)
      continue;
    const cJSON *value = reader_member(reader, record, metric->key, cJSON_IsNumber,
                                       metric->is_optional ? OPTIONAL : REQUIRED);
    values[i] = reader_scaled(reader, value, 0);
    present |= value ? 1U << i : 0;
  }
  if (!present && layout->metrics.count && !cJSON_HasObjectItem(record, RESULT_BRANCHES_KEY))
    reader_reject(reader, record, "'%s' is missing", layout->metrics.items[0].key);
  return present;
}

static uint64_t read_item(const Reader *reader, const cJSON *list, int position,
                          const char *expected) {
  const cJSON *number = cJSON_GetArrayItem(list, position);
  if (!cJSON_IsNumber(number))
    reader_reject(reader, list, "expected %s", expected);
  return reader_scaled(reader, number, 0);
}

typedef struct {
  Builder *builder;
  // The lists of the record that is being read.
  VECTOR(ResultShare) shares;
  VECTOR(ResultWay) ways;
  VECTOR(ResultSample) samples;
  VECTOR(ResultPlace) call_lines;
  ResultRecording recording;
  History history, totals;
  bool has_sampled_lines;
} RecordReader;

static ResultShare read_share(const Layout *layout, const Reader *reader, const cJSON *list,
                              MetricSet present) {
  static const char expected[] = "a thread and a value for each column";
  ResultShare share = {.thread = read_item(reader, list, 0, expected)};
  for (unsigned i = 0; i < layout->metrics.count && i < MOST_OWN_COLUMNS; i++)
    if (present >> i & 1 && !layout->metrics.items[i].is_extra)
      share.values[i] = read_item(reader, list, (int)i + 1, expected);
  return share;
}

static void read_lists(RecordReader *lists, const Reader *reader, const cJSON *node,
                       ResultRecord *record) {
  static const char way[] = "a branch, a successor and a count";
  lists->shares.count = lists->ways.count = lists->samples.count = lists->call_lines.count = 0;
  READER_FOR_EACH (item, reader, node, RESULT_SHARES_KEY)
    vector_push(&lists->shares,
                read_share(&lists->builder->results->layout, reader, item, record->present));
  READER_FOR_EACH (item, reader, node, RESULT_BRANCHES_KEY)
    vector_push(&lists->ways,
                (ResultWay){read_item(reader, item, 0, way), read_item(reader, item, 1, way),
                            read_item(reader, item, 2, way)});
  READER_FOR_EACH (item, reader, node, RESULT_SAMPLES_KEY)
    vector_push(&lists->samples, (ResultSample){{.code = read_code(reader, item)},
                                                reader_count(reader, item, "ns", REQUIRED)});
  READER_FOR_EACH (item, reader, node, record->depth ? RESULT_SAMPLED_LINES_KEY : "") {
    vector_push(&lists->samples, (ResultSample){read_place(reader, item),
                                                reader_count(reader, item, "ns", REQUIRED)});
    lists->has_sampled_lines = true;
  }
  READER_FOR_EACH (item, reader, node, RESULT_CALL_CODES_KEY)
    vector_push(&lists->call_lines, (ResultPlace){.code = read_code(reader, item)});
  READER_FOR_EACH (item, reader, node, RESULT_CALL_LINES_KEY)
    vector_push(&lists->call_lines,
                (ResultPlace){.file = reader_string(reader, item, "file"),
                              .line = (uint32_t)reader_count(reader, item, "line", REQUIRED)});
  record->call_lines =
      (__typeof__(record->call_lines)){lists->call_lines.items, lists->call_lines.count};
  record->shares = (__typeof__(record->shares)){lists->shares.items, lists->shares.count};
  record->ways = (__typeof__(record->ways)){lists->ways.items, lists->ways.count};
  record->samples = (__typeof__(record->samples)){lists->samples.items, lists->samples.count};
}

static ResultSeries read_series(const Reader *reader, const cJSON *object, const char *key,
                                History *room) {
  ResultSeries series = {room->values, 0};
  READER_FOR_EACH (item, reader, object, key) {
    if (!cJSON_IsNumber(item) || series.count == HISTORY_MOMENTS)
      reader_reject(reader, item, "expected up to %d numbers", HISTORY_MOMENTS);
    room->values[series.count++] = reader_scaled(reader, item, 0);
  }
  return series;
}

static void read_level(RecordReader *lists, const Reader *reader, const cJSON *node,
                       ResultRecord *record) {
  record->history = read_series(reader, node, RESULT_HISTORY_KEY, &lists->history);
  const cJSON *recording =
      reader_member(reader, node, RESULT_RECORDING_KEY, cJSON_IsObject, OPTIONAL);
  if (!recording)
    return;
  lists->recording = (ResultRecording){reader_count(reader, recording, "peak", REQUIRED),
                                       reader_count(reader, recording, "last", REQUIRED),
                                       reader_count(reader, recording, "start_ns", REQUIRED),
                                       reader_count(reader, recording, "peak_ns", REQUIRED),
                                       reader_count(reader, recording, "end_ns", REQUIRED),
                                       reader_count(reader, recording, "interval_ns", REQUIRED),
                                       read_series(reader, recording, "totals", &lists->totals)};
  record->recording = &lists->recording;
}

// A record with no depth is that of a site.
static uint32_t read_depth(const Builder *builder, const Reader *reader, const cJSON *node) {
  if (builder->results->layout.kind == RECORDS_BY_SITE ||
      !cJSON_GetObjectItemCaseSensitive(node, "depth"))
    return 0;
  uint64_t depth = reader_count(reader, node, "depth", REQUIRED);
  if (!builder_takes_depth(builder, depth))
    reader_reject(reader, node, "its depth does not follow from the records before it");
  return (uint32_t)depth;
}

static void read_record(const Reader *reader, const cJSON *node, void *context) {
  RecordReader *records = context;
  Builder *builder = records->builder;
  const Layout *layout = &builder->results->layout;
  uint64_t values[MOST_METRICS] = {0};
  ResultRecord record = {read_place(reader, node), .values = values};
  record.label = layout->label ? reader_string(reader, node, layout->label) : "";
  record.present = layout->kind == RECORDS_IN_TIME ? 0 : read_values(layout, reader, node, values);
  record.depth = read_depth(builder, reader, node);
  record.kernel = reader_optional_string(reader, node, RESULT_KERNEL_KEY);
  record.launches = reader_count(reader, node, RESULT_LAUNCHES_KEY, OPTIONAL);
  record.thread = reader_count(reader, node, RESULT_THREAD_KEY, OPTIONAL);
  read_lists(records, reader, node, &record);
  if (layout_is_of_coverage(layout)) {
    record.checksum = (uint32_t)reader_count(reader, node, RESULT_CHECKSUM_KEY, OPTIONAL);
    record.is_uncompiled = reader_flag(reader, node, RESULT_UNCOMPILED_KEY);
  }
  if (layout->level)
    read_level(records, reader, node, &record);
  Location location = builder_locate(builder, &record.place, record.depth ? AT_CALL : AT_SITE);
  if (location.kind == AT_CALL)
    read_details_of_call(builder->results, reader, node, &location);
  // The format asks for calls in every record. For a frame from the stack, a 0 means unknown.
  if (location.origin && layout_has_sampled_lines(layout) && !values[CALLS_COLUMN])
    record.present &= ~(1U << CALLS_COLUMN);
  builder_add_record(builder, &record, location);
  if (record.checksum && reader_flag(reader, node, RESULT_VERSIONS_KEY))
    ((SourceFile *)pool_get(&builder->results->sources, &location.file))->has_versions = true;
}

// Returns whether any has the lines of its samples.
static bool read_records(Builder *builder, Document *document, const cJSON *list) {
  RecordReader records = {.builder = builder};
  document_visit(document, list, read_record, &records);
  vector_finish(&records.shares);
  vector_finish(&records.ways);
  vector_finish(&records.samples);
  vector_finish(&records.call_lines);
  return records.has_sampled_lines;
}

// In a report of release 0.2.0, only a table has the lines of samples.
static void read_loose_lines(Builder *builder, const Reader *reader, const cJSON *result) {
  const Layout *layout = &builder->results->layout;
  FOR_EACH (table, &layout->tables)
    READER_FOR_EACH (row, reader, result, table->is_of_samples ? table->name : "") {
      ResultPlace line = read_place(reader, row);
      builder_add_loose_line(
          builder, &line,
          reader_count(reader, row, layout->metrics.items[SELF_COLUMN].key, OPTIONAL));
    }
}

// The caller frees the items.
static ResultPath read_path(const Reader *reader, const cJSON *node) {
  VECTOR(ResultPlace) path = {0};
  READER_FOR_EACH (call, reader, node, "path")
    vector_push(&path, read_place(reader, call));
  return (ResultPath){path.items, path.count};
}

static ResultMentions read_mentions(const Reader *reader, const cJSON *node, const char *key) {
  VECTOR(ResultMention) mentions = {0};
  READER_FOR_EACH (each, reader, node, key)
    vector_push(&mentions, (ResultMention){reader_string(reader, each, "text"),
                                           read_place(reader, each), read_path(reader, each)});
  return (ResultMentions){mentions.items, mentions.count};
}

static void free_mentions(ResultMentions mentions) {
  FOR_EACH (mention, &mentions)
    free((void *)mention->path.items);
  free((void *)mentions.items);
}

static void add_finding(Builder *builder, const Reader *reader, const cJSON *node,
                        ResultFinding finding) {
  finding.place = read_place(reader, node);
  finding.path = read_path(reader, node);
  finding.key = reader_count(reader, node, "key", OPTIONAL);
  finding.notes = read_mentions(reader, node, "notes");
  builder_add_finding(builder, &finding);
  free((void *)finding.path.items);
  free_mentions(finding.notes);
}

static void add_own_row(Builder *builder, const Reader *reader, const cJSON *node) {
  VECTOR(uint64_t) values = {0};
  READER_FOR_EACH (value, reader, node, "values")
    vector_push(&values, reader_scaled(reader, value, 0));
  ResultOwnRow row = {reader_string(reader, node, "table"),
                      read_mentions(reader, node, "keys"),
                      {values.items, values.count}};
  if (!builder_add_own_row(builder, &row))
    reader_reject(reader, node, "the layout has no table that this row fits");
  free_mentions(row.keys);
  vector_finish(&values);
}

static int32_t read_peer(const Reader *reader, const cJSON *node, const char *key) {
  const char *name = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(node, key));
  if (name)
    return string_equals(name, peer_name(PEER_ALL)) ? PEER_ALL : PEER_OTHER;
  return (int32_t)(reader_count(reader, node, key, REQUIRED) & INT32_MAX);
}

void json_read_lists(Builder *builder, Document *document, const cJSON *object) {
  const Reader *reader = &document->outline;
  const cJSON *paths =
      reader_member(reader, object, RESULT_CALL_PATHS_KEY, cJSON_IsArray, OPTIONAL);
  if (paths && builder->results->layout.kind == RECORDS_IN_TIME)
    read_records(builder, document, paths);
  READER_FOR_EACH (caution, reader, object, RESULT_CAUTIONS_KEY)
    if (cJSON_IsString(caution))
      builder_add_caution(builder, caution->valuestring);
  READER_FOR_EACH (node, reader, object, "findings")
    add_finding(builder, reader, node,
                (ResultFinding){.format = reader_string(reader, node, "format"),
                                .message = reader_string(reader, node, "message"),
                                .count = reader_count(reader, node, "count", REQUIRED),
                                .kind = cJSON_HasObjectItem(node, "bytes") ? FINDING_OF_BLOCKS
                                                                           : FINDING_AT_SITE,
                                .amount = reader_count(reader, node, "bytes", OPTIONAL)});
  READER_FOR_EACH (node, reader, object, RESULT_HOLDERS_KEY)
    add_finding(builder, reader, node,
                (ResultFinding){.format = "",
                                .message = "",
                                .kind = FINDING_OF_HOLDER,
                                .amount = reader_count(reader, node, RESULT_WAITED_KEY, REQUIRED)});
  READER_FOR_EACH (node, reader, object, RESULT_OWN_ROWS_KEY)
    add_own_row(builder, reader, node);
  READER_FOR_EACH (node, reader, object, RESULT_TRAFFIC_KEY)
    traffic_add(&builder->results->traffic,
                &(ResultTraffic){read_peer(reader, node, "from"), read_peer(reader, node, "to"),
                                 reader_count(reader, node, "count", REQUIRED),
                                 reader_count(reader, node, "bytes", REQUIRED)});
}

static Provenance read_provenance(const Reader *reader, const cJSON *result) {
  const cJSON *rank = reader_member(reader, result, "rank", cJSON_IsNumber, OPTIONAL),
              *processes = reader_member(reader, result, "processes", cJSON_IsNumber, OPTIONAL);
  return (Provenance){reader->name,
                      reader_optional_string(reader, result, "program"),
                      reader_optional_string(reader, result, "host"),
                      reader_count(reader, result, "pid", OPTIONAL),
                      reader_count(reader, result, "run", OPTIONAL),
                      reader_count(reader, result, "build", OPTIONAL),
                      processes ? reader_scaled(reader, processes, 0) : 1,
                      reader_count(reader, result, "unfinished", OPTIONAL),
                      rank ? (int32_t)reader_scaled(reader, rank, 0) : NO_RANK,
                      reader_count(reader, result, RESULT_PARENT_KEY, OPTIONAL),
                      reader_count(reader, result, RESULT_RUNS_KEY, OPTIONAL),
                      cJSON_HasObjectItem(result, RESULT_UNRUN_ELSEWHERE_KEY),
                      reader_flag(reader, result, RESULT_SLOWED_KEY)};
}

static ResultTotals read_totals(const Reader *reader, const cJSON *result) {
  ResultTotals totals = {reader_count(reader, result, "dropped", REQUIRED),
                         .samples = reader_count(reader, result, RESULT_SAMPLE_COUNT_KEY, OPTIONAL),
                         .sampled_us = reader_count(reader, result, RESULT_SAMPLED_KEY, OPTIONAL),
                         .squared_us = reader_count(reader, result, RESULT_SQUARED_KEY, OPTIONAL),
                         .own_cost_ns = reader_count(reader, result, RESULT_OWN_COST_KEY, OPTIONAL),
                         .has_folded_paths = reader_flag(reader, result, RESULT_FOLDED_KEY),
                         .saw_mixed_code = reader_flag(reader, result, RESULT_MIXED_KEY)};
  const cJSON *causes =
      reader_member(reader, result, RESULT_DROP_CAUSES_KEY, cJSON_IsObject, OPTIONAL);
  for (DropCause cause = 0; causes && cause < DROP_CAUSE_COUNT; cause++)
    totals.dropped_for[cause] =
        reader_count(reader, causes, drop_cause_texts(cause)->key, OPTIONAL);
  return totals;
}

static void read_noise(Results *results, const Reader *reader, const cJSON *result) {
  const cJSON *noise = reader_member(reader, result, RESULT_NOISE_KEY, cJSON_IsObject, OPTIONAL);
  for (unsigned i = 0; noise && i < results->layout.metrics.count; i++)
    results->runs.reported_noise[i] +=
        (double)reader_count(reader, noise, results->layout.metrics.items[i].key, OPTIONAL);
}

static void read_foreign(Results *results, const Reader *reader, const cJSON *result) {
  const cJSON *parts = reader_member(reader, result, RESULT_FOREIGN_KEY, cJSON_IsObject, OPTIONAL);
  for (unsigned i = 0; parts && i < results->layout.metrics.count; i++) {
    uint64_t part = reader_count(reader, parts, results->layout.metrics.items[i].key, OPTIONAL);
    results->foreign[i] += part;
    results->wholes[i] += part;
  }
}

static void read_result(Report *report, Document *document, const cJSON *result) {
  const Reader *reader = &document->outline;
  const char *tool = reader_string(reader, result, "tool");
  if (!report_wants(report, tool))
    return;
  Layout layout = layout_of_result(reader, result);
  Provenance source = read_provenance(reader, result);
  ResultTotals totals = read_totals(reader, result);
  Builder opened = builder_open(report, tool, &layout, &source), *builder = &opened;
  builder->results->is_sampled |= cJSON_HasObjectItem(result, RESULT_SAMPLE_COUNT_KEY);
  READER_FOR_EACH (key, reader, result, RESULT_EXTRA_COLUMNS_KEY)
    if (cJSON_IsString(key))
      results_add_metric(builder->results, key->valuestring);
  read_noise(builder->results, reader, result);
  read_foreign(builder->results, reader, result);
  READER_FOR_EACH (thread, reader, result, "threads")
    builder_name_thread(builder, builder->process, reader_count(reader, thread, "id", REQUIRED),
                        reader_string(reader, thread, "name"));
  if (builder->results->layout.kind == RECORDS_IN_TIME)
    json_read_events(builder, document, result);
  else if (!read_records(builder, document,
                         reader_member(reader, result, "records", cJSON_IsArray, REQUIRED)))
    read_loose_lines(builder, reader, result);
  json_read_lists(builder, document, result);
  builder->results->has_failed |= reader_flag(reader, result, RESULT_FAILED_KEY);
  READER_FOR_EACH (option, reader, result, RESULT_FILTERS_KEY)
    if (cJSON_IsString(option))
      texts_add(&builder->results->earlier_filters,
                results_intern(builder->results, option->valuestring));
  builder_close(builder, &totals);
}

void json_read_results(Report *report, Document *document) {
  const Reader *reader = &document->outline;
  uint64_t version = reader_count(reader, reader->root, "version", REQUIRED);
  if (version < 1 || version > RESULT_FORMAT_VERSION)
    fatal("%s: its format version is %" PRIu64
          ", but this instrumentor reads only up to version %d\n"
          "Use the instrumentor that built the program, or a newer one.",
          reader->name, version, RESULT_FORMAT_VERSION);
  if (!cJSON_HasObjectItem(reader->root, "tools"))
    read_result(report, document, reader->root);
  READER_FOR_EACH (section, reader, reader->root, "tools")
    read_result(report, document, section);
}
