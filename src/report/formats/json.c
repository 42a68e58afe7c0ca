// The merged result, which can be read again like any other, with the tables added.
#include "report/formats/formats.h"

#include "abi/result_writer.h"
#include "report/formats/json_coverage.h"
#include "report/formats/json_rows.h"
#include "report/model/keys.h"
#include "report/model/recordings.h"
#include "report/passes/coverage_summary.h"
#include "report/passes/curves.h"
#include "report/passes/means.h"
#include "report/passes/noise.h"
#include "report/passes/overview.h"
#include "report/passes/tree.h"
#include "report/progress.h"

#include <math.h>

enum { PARTS_OF_RECORDS = PART_FUNCTION | PART_FILE | PART_LINE | PART_LABEL | PART_OWNER };

static void write_ways(JsonWriter *json, const Ways *ways) {
  json_open(json, RESULT_BRANCHES_KEY, '[');
  FOR_EACH (way, ways) {
    json_open(json, NULL, '[');
    json_write_count(json, NULL, way->branch);
    json_write_count(json, NULL, way->successor);
    json_write_count(json, NULL, way->count);
    json_close(json, ']');
  }
  json_close(json, ']');
}

// A path may only lead to others, and a record must have these all the same.
static MetricSet required_metrics(const Layout *layout) {
  MetricSet required = 0;
  for (unsigned i = 0; i < layout->metrics.count; i++)
    if (!layout->metrics.items[i].is_optional && !layout->metrics.items[i].derivation)
      required |= 1U << i;
  return required;
}

// `seen` holds the files whose checksums have been written.
static void write_site(JsonWriter *json, const Results *results, const Record *record, Map *seen) {
  const Profile *profile = &results->profile;
  const Location *place = record->path->location;
  const SourceFile *file = pool_find(&results->sources, &place->file);
  json_open(json, NULL, '{');
  json_write_place(json, profile->layout, NULL, record->path->location, record->owner,
                   PARTS_OF_RECORDS);
  json_write_values(json, profile->layout, record->values, record->present,
                    record->present | required_metrics(profile->layout));
  if (file && file->checksum && !map_get(seen, file))
    json_write_count(json, RESULT_CHECKSUM_KEY, file->checksum);
  if (file && file->has_versions && !map_get(seen, file))
    json_write_boolean(json, RESULT_VERSIONS_KEY, true);
  if (file)
    map_put(seen, file, seen);
  if (place->origin == ORIGIN_UNCOMPILED)
    json_write_boolean(json, RESULT_UNCOMPILED_KEY, true);
  Ways ways = profile_ways_of(profile, record);
  if (ways.count)
    write_ways(json, &ways);
  json_close(json, '}');
}

static void write_line(JsonWriter *json, const char *key, const char *file, uint32_t line) {
  json_open(json, key, '{');
  json_write_string(json, "file", file);
  json_write_count(json, "line", line);
  json_close(json, '}');
}

static void write_details_of_call(JsonWriter *json, const Location *call) {
  if (call->kind == AT_LINE)
    json_write_count(json, RESULT_AT_LINE_KEY, 1);
  if (call->call_line)
    write_line(json, RESULT_CALLED_AT_KEY, call->call_file, call->call_line);
  if (call->is_inlined)
    json_write_boolean(json, RESULT_INLINED_KEY, true);
  if (call->origin)
    json_write_string(json, RESULT_ORIGIN_KEY, origin_name(call->origin));
}

static void write_call_lines(JsonWriter *json, const Tree *tree, LineSet lines) {
  json_open(json, RESULT_CALL_LINES_KEY, '[');
  FOR_EACH_IN_LINE_SET (entry, &tree->line_sets, lines)
    write_line(json, NULL, entry->file, entry->line);
  json_close(json, ']');
}

static void write_sampled_lines(JsonWriter *json, const Layout *layout, const Node *call) {
  bool is_open = false;
  FOR_EACH (line, &call->children) {
    if ((*line)->place->kind != AT_SAMPLED_LINE)
      continue;
    if (!is_open)
      json_open(json, RESULT_SAMPLED_LINES_KEY, '[');
    is_open = true;
    json_open(json, NULL, '{');
    json_write_place(json, layout, NULL, (*line)->place, NULL,
                     PART_FUNCTION | PART_FILE | PART_LINE);
    json_write_count(json, "ns", (*line)->values[SELF_COLUMN]);
    json_close(json, '}');
  }
  if (is_open)
    json_close(json, ']');
}

static void write_recording(JsonWriter *json, const ResultRecording *recording) {
  json_open(json, RESULT_RECORDING_KEY, '{');
  json_write_count(json, "peak", recording->peak);
  json_write_count(json, "last", recording->last);
  json_write_count(json, "start_ns", recording->start_ns);
  json_write_count(json, "peak_ns", recording->peak_ns);
  json_write_count(json, "end_ns", recording->end_ns);
  json_write_count(json, "interval_ns", recording->interval_ns);
  json_write_counts(json, "totals", recording->totals.items, recording->totals.count);
  json_close(json, '}');
}

typedef struct {
  Sink *sink;
  JsonWriter *json;
  const Results *results;
  const Tree *tree;
  // The recording that the last record was of.
  const Recording *recording;
} PathWriter;

static void write_level(PathWriter *writer, const Node *node, const Owner *owner) {
  const Results *results = writer->results;
  const Recording *recording = recordings_best_of(results, recordings_group_of(results, owner));
  if (recording && recording != writer->recording)
    write_recording(writer->json, &recording->level);
  writer->recording = recording;
  if (recording && node->history.count)
    json_write_counts(writer->json, RESULT_HISTORY_KEY, node->history.items,
                      recording->level.totals.count);
}

static void write_paths(PathWriter *writer, const Node *parent, const Owner *owner,
                        unsigned depth) {
  JsonWriter *json = writer->json;
  const Layout *layout = &writer->results->layout;
  FOR_EACH (child, &parent->children) {
    const Node *node = *child;
    if (node->owner)
      write_paths(writer, node, node->owner, depth);
    if (node->owner || node->place->kind == AT_SAMPLED_LINE)
      continue;
    json_open(json, NULL, '{');
    json_write_count(json, "depth", depth);
    json_write_place(json, layout, NULL, node->place, owner, PARTS_OF_RECORDS);
    write_details_of_call(json, node->place);
    json_write_values(json, layout, node->values, node->present,
                      node->present | required_metrics(layout));
    if (node->call_lines)
      write_call_lines(json, writer->tree, node->call_lines);
    write_sampled_lines(json, layout, node);
    write_level(writer, node, owner);
    json_close(json, '}');
    sink_drain(writer->sink);
    write_paths(writer, node, owner, depth + 1);
  }
}

static void write_records(Sink *sink, JsonWriter *json, const Results *results) {
  json_open(json, results->layout.kind == RECORDS_IN_TIME ? RESULT_CALL_PATHS_KEY : "records", '[');
  Tree tree;
  tree_init(&tree, results, TREE_OF_PATHS);
  write_paths(&(PathWriter){sink, json, results, .tree = &tree}, tree.root, NULL, 1);
  tree_finish(&tree);
  Map seen = {0};
  FOR_EACH_IN_POOL (const Record, record, &results->profile.records)
    if (record->path->location->kind == AT_SITE) {
      write_site(json, results, record, &seen);
      sink_drain(sink);
    }
  map_finish(&seen);
  json_close(json, ']');
}

// Each key is only its text by now.
static void write_own_row(JsonWriter *json, const Results *table, const Record *record) {
  const Location *place = record->path->location;
  Strings texts = keys_split(&table->layout, place->label);
  json_open(json, NULL, '{');
  json_write_string(json, "table", table->tool);
  json_write_counts(json, "values", record->values, (size_t)__builtin_popcount(record->present));
  json_open(json, "keys", '[');
  FOR_EACH (text, &texts) {
    json_open(json, NULL, '{');
    json_write_place(json, &table->layout, NULL, place, NULL,
                     PART_FUNCTION | PART_FILE | PART_LINE);
    json_write_string(json, "text", *text);
    json_close(json, '}');
  }
  json_close(json, ']');
  json_close(json, '}');
  strings_finish(&texts);
}

static void write_own_rows(JsonWriter *json, const Results *results) {
  json_open(json, RESULT_OWN_ROWS_KEY, '[');
  FOR_EACH (table, &results->own_tables)
    FOR_EACH_IN_POOL (const Record, record, &(*table)->profile.records)
      write_own_row(json, *table, record);
  json_close(json, ']');
}

typedef struct {
  ResultWriter writer;
  Sink *sink;
  uint64_t origin_ns;
  const Owner *thread;
  char buffer[1 << 14];
} EventWriter;

static void flush_events(ResultWriter *writer) {
  Sink *sink = ((EventWriter *)writer)->sink;
  text_append_bytes(&sink->text, writer->buffer, writer->length);
  writer->length = 0;
  sink_drain(sink);
}

static void write_event(const Span *span, void *context) {
  EventWriter *events = context;
  const Owner *thread = span->thread;
  ResultEvent event = {span->kind->phase,
                       span->kind->name,
                       span->kind->category,
                       thread->process->unique_pid,
                       thread->tid,
                       span->start_ns - events->origin_ns,
                       span->end_ns - events->origin_ns,
                       span->amount,
                       span->kind->is_continued,
                       span->kind->file,
                       span->kind->line};
  if (!events->thread || events->thread->process != thread->process) {
    char *title = process_title(thread->process);
    result_write_name(&events->writer, "process_name", title, &event);
    free(title);
  }
  if (events->thread != thread && *thread->name)
    result_write_name(&events->writer, "thread_name", thread->name, &event);
  events->thread = thread;
  result_write_event(&events->writer, &event);
}

// Viewers keep times in doubles, which hold them to the nanosecond only for some weeks after boot.
static void write_events(Sink *sink, JsonWriter *json, const Results *results) {
  const uint64_t second = 1000000000, latest_exact_ns = UINT64_C(1) << 49,
                 earliest_ns = results->events.earliest_ns;
  EventWriter events = {
      .sink = sink, .origin_ns = earliest_ns > latest_exact_ns ? earliest_ns / second * second : 0};
  events.writer = (ResultWriter){events.buffer, 0, sizeof events.buffer, .flush = flush_events};
  if (events.origin_ns)
    json_write_count(json, RESULT_TIME_ORIGIN_KEY, events.origin_ns / 1000);
  json_write_boolean(json, RESULT_SORTED_KEY, true);
  json_open(json, "traceEvents", '[');
  progress_begin("writing the timeline");
  spool_visit(&results->events, write_event, &events);
  flush_events(&events.writer);
  json->has_members = results->events.count;
  json_close(json, ']');
}

static void write_totals(JsonWriter *json, const Results *results) {
  const ResultTotals *totals = &results->totals;
  json_write_count(json, "dropped", totals->dropped);
  if (totals->dropped) {
    json_open(json, RESULT_DROP_CAUSES_KEY, '{');
    for (DropCause cause = 0; cause < DROP_CAUSE_COUNT; cause++)
      json_write_count(json, drop_cause_texts(cause)->key, totals->dropped_for[cause]);
    json_close(json, '}');
  }
  if (results->is_sampled)
    json_write_count(json, RESULT_SAMPLE_COUNT_KEY, totals->samples);
  if (totals->squared_us) {
    json_write_count(json, RESULT_SAMPLED_KEY, totals->sampled_us);
    json_write_count(json, RESULT_SQUARED_KEY, totals->squared_us);
  }
  if (totals->own_cost_ns)
    json_write_count(json, RESULT_OWN_COST_KEY, totals->own_cost_ns);
  if (totals->has_folded_paths)
    json_write_boolean(json, RESULT_FOLDED_KEY, true);
  if (totals->saw_mixed_code)
    json_write_boolean(json, RESULT_MIXED_KEY, true);
  if (totals->is_slowed)
    json_write_boolean(json, RESULT_SLOWED_KEY, true);
}

static void write_runs(JsonWriter *json, const Results *results) {
  const Runs *runs = &results->runs;
  uint64_t count = means_summed_runs(results);
  if (count)
    json_write_count(json, RESULT_RUNS_KEY, count);
  if (runs->averaged_count > 1)
    json_write_count(json, "mean_of_runs", runs->averaged_count);
  bool is_open = false;
  for (unsigned i = 0; i < results->layout.metrics.count; i++) {
    if (!noise_batch_count(results, 1U << i) && !(runs->reported_noise[i] > 0))
      continue;
    if (!is_open)
      json_open(json, RESULT_NOISE_KEY, '{');
    is_open = true;
    json_write_count(json, results->layout.metrics.items[i].key,
                     (uint64_t)ceil(noise_total(results, 1U << i).noise));
  }
  if (is_open)
    json_close(json, '}');
}

static void write_foreign(JsonWriter *json, const Results *results) {
  const Layout *layout = &results->layout;
  if (!metrics_sum((1U << layout->metrics.count) - 1, results->foreign))
    return;
  json_open(json, RESULT_FOREIGN_KEY, '{');
  for (unsigned i = 0; i < layout->metrics.count; i++)
    if (results->foreign[i])
      json_write_count(json, layout->metrics.items[i].key, results->foreign[i]);
  json_close(json, '}');
}

static void write_filters(JsonWriter *json, const Results *results) {
  const Request *request = results->request;
  const char *own[] = {request->focuses.count ? "--focus" : NULL,
                       request->included.count ? "--include" : NULL,
                       request->excluded.count ? "--exclude" : NULL,
                       request->has_all_files ? "--all-files" : NULL,
                       request->has_no_inlines ? "--no-inlines" : NULL,
                       request->patch ? "--patch" : NULL};
  Strings options = {0};
  FOR_EACH (option, &results->earlier_filters)
    strings_add(&options, *option);
  FOR_EACH_IN_ARRAY (option, own)
    if (*option && !strings_contain(&options, *option))
      strings_add(&options, *option);
  if (options.count) {
    json_open(json, RESULT_FILTERS_KEY, '[');
    FOR_EACH (option, &options)
      json_write_string(json, NULL, *option);
    json_close(json, ']');
  }
  strings_finish(&options);
}

static void write_head(JsonWriter *json, const Results *results) {
  json_write_count(json, "version", RESULT_FORMAT_VERSION);
  json_write_string(json, "tool", results->tool);
  json_write_count(json, "processes", results->process_count);
  write_runs(json, results);
  write_totals(json, results);
  write_foreign(json, results);
  write_filters(json, results);
  if (results->cautions.count) {
    json_open(json, RESULT_CAUTIONS_KEY, '[');
    FOR_EACH (caution, &results->cautions)
      json_write_string(json, NULL, *caution);
    json_close(json, ']');
  }
  if (results->has_failed)
    json_write_boolean(json, RESULT_FAILED_KEY, true);
  if (results->unfinished_count)
    json_write_count(json, "unfinished", results->unfinished_count);
  if (results_are_of_coverage(results) && coverage_lacks_parent(results))
    json_write_count(json, RESULT_UNRUN_ELSEWHERE_KEY, 0);
  if (results->build && !results->mixes_builds) {
    json_write_string(json, "program", results->program);
    json_write_count(json, "build", results->build);
  }
  json_write_verbatim(json, "layout", results->layout.json);
  if (!results->layout.metrics.count || !vector_last(&results->layout.metrics)->is_extra)
    return;
  json_open(json, RESULT_EXTRA_COLUMNS_KEY, '[');
  FOR_EACH (metric, &results->layout.metrics)
    if (metric->is_extra)
      json_write_string(json, NULL, metric->key);
  json_close(json, ']');
}

static void write_results(Sink *sink, JsonWriter *json, const Results *results) {
  StringMap strings = {0};
  Names names = names_of(results, &strings);
  json_open(json, NULL, '{');
  write_head(json, results);
  json_write_lists(json, results, &names);
  if (results->layout.has_experiments) {
    Curves curves = curves_build(results);
    curves_write(json, &curves);
    curves_finish(&curves);
  }
  if (results_are_of_coverage(results))
    json_write_coverage(json, results);
  json_write_tables(json, results, &names);
  if (results->own_tables.count)
    write_own_rows(json, results);
  if (results->layout.kind == RECORDS_IN_TIME)
    write_events(sink, json, results);
  write_records(sink, json, results);
  json_close(json, '}');
  names_finish(&names);
  string_map_finish(&strings);
}

void report_write_json(Sink *sink, const Report *report) {
  if (report->count == 1) {
    write_results(sink, &(JsonWriter){.out = &sink->text, .flat_depth = 3}, report->items[0]);
    return;
  }
  JsonWriter json = {.out = &sink->text, .flat_depth = 5};
  json_open(&json, NULL, '{');
  json_write_count(&json, "version", RESULT_FORMAT_VERSION);
  Overview overview = overview_build(report);
  overview_write(&json, &overview);
  overview_finish(&overview);
  json_open(&json, "tools", '[');
  FOR_EACH (results, report)
    write_results(sink, &json, *results);
  json_close(&json, ']');
  json_close(&json, '}');
}
