// The merged result, which can be read again like any other, with the tables added.
#include "report/formats/formats.h"

#include "abi/result_format.h"
#include "abi/result_timeline.h"
#include "report/passes/curves.h"
#include "report/formats/json_rows.h"
#include "report/progress.h"
#include "report/read/timeline.h"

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

static void write_record(Sink *sink, JsonWriter *json, const Layout *layout, const Row *row,
                         unsigned depth) {
  json_open(json, NULL, '{');
  if (depth)
    json_write_count(json, "depth", depth);
  json_write_key(json, layout, NULL, &row->key, ~(unsigned)PART_CATEGORY);
  if (row->key.is_line)
    json_write_count(json, RESULT_AT_LINE_KEY, 1);
  json_write_values(json, layout, row, row->present);
  if (row->ways.count)
    write_ways(json, &row->ways);
  json_close(json, '}');
  sink_drain(sink);
  FOR_EACH (child, &row->children)
    write_record(sink, json, layout, *child, depth + 1);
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
                       span->kind->is_continued};
  if (!events->thread || events->thread->process != thread->process) {
    char *title = process_title(thread->process);
    result_put_name(&events->writer, "process_name", title, &event);
    free(title);
  }
  if (events->thread != thread && *thread->name)
    result_put_name(&events->writer, "thread_name", thread->name, &event);
  events->thread = thread;
  result_put_event(&events->writer, &event);
}

// Viewers keep times in doubles, which hold them to the nanosecond only for some weeks after boot.
static void write_events(Sink *sink, JsonWriter *json, const Results *results) {
  const uint64_t second = 1000000000, latest_exact_ns = UINT64_C(1) << 49,
                 earliest_ns = results->events.earliest_ns;
  EventWriter events = {
      .sink = sink, .origin_ns = earliest_ns > latest_exact_ns ? earliest_ns / second * second : 0};
  events.writer = (ResultWriter){events.buffer, 0, sizeof events.buffer, .flush = flush_events};
  if (events.origin_ns)
    json_write_count(json, TIMELINE_ORIGIN_KEY, events.origin_ns / 1000);
  json_write_boolean(json, TIMELINE_SORTED_KEY, true);
  json_open(json, "traceEvents", '[');
  progress_begin("writing the timeline");
  spool_visit(&results->events, write_event, &events);
  flush_events(&events.writer);
  json->has_members = results->events.count;
  json_close(json, ']');
}

static void write_head(JsonWriter *json, const Results *results) {
  json_write_count(json, "version", RESULT_FORMAT_VERSION);
  json_write_string(json, "tool", results->tool);
  json_write_count(json, "processes", results->process_count);
  json_write_count(json, "dropped", results->dropped);
  if (results->unfinished_count)
    json_write_count(json, "unfinished", results->unfinished_count);
  if (results->saw_mixed_code)
    json_write_boolean(json, RESULT_MIXED_KEY, true);
  if (results->is_sampled)
    json_write_count(json, "samples", results->sample_count);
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
  if (results->findings.count)
    json_write_findings(json, results, &names);
  if (results->layout.has_experiments) {
    Curves curves = curves_build(results);
    curves_write(json, &curves);
    curves_finish(&curves);
  }
  Tables tables = tables_build(results);
  FOR_EACH (table, &tables)
    json_write_table(json, table->name, results, &names, table);
  tables_finish(&tables);
  if (results->layout.kind == RECORDS_IN_TIME) {
    write_events(sink, json, results);
  } else {
    json_open(json, "records", '[');
    FOR_EACH (row, &results->records.set.rows)
      if (!(*row)->parent || (*row)->parent == &results->root)
        write_record(sink, json, &results->layout, *row, (*row)->parent ? 1 : 0);
    json_close(json, ']');
  }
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
  json_open(&json, "tools", '[');
  FOR_EACH (results, report)
    write_results(sink, &json, *results);
  json_close(&json, ']');
  json_close(&json, '}');
}
