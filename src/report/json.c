// The merged result, which can be read again like any other, with the tables added.
#include "report/formats.h"

#include "abi/result_format.h"
#include "report/tables.h"

static void write_ways(JsonWriter *json, const Ways *ways) {
  json_open(json, RESULT_BRANCHES_KEY, '[');
  FOR_EACH (way, ways) {
    json_open(json, NULL, '[');
    json_write_integer(json, NULL, (int64_t)way->branch);
    json_write_integer(json, NULL, (int64_t)way->successor);
    json_write_integer(json, NULL, (int64_t)way->count);
    json_close(json, ']');
  }
  json_close(json, ']');
}

static void write_record(JsonWriter *json, const Layout *layout, const Row *row, int depth) {
  json_open(json, NULL, '{');
  if (depth)
    json_write_integer(json, "depth", depth);
  row_write_fields(json, layout, row, ~0U, row->present);
  if (row->launches && layout->is_by_kernel)
    json_write_integer(json, RESULT_LAUNCHES_KEY, (int64_t)row->launches);
  if (row->ways.count)
    write_ways(json, &row->ways);
  json_close(json, '}');
  FOR_EACH (child, &row->children)
    write_record(json, layout, *child, depth + 1);
}

static void write_events(JsonWriter *json, const cJSON *events) {
  json_open(json, "traceEvents", '[');
  for (const cJSON *event = events->child; event; event = event->next) {
    char *printed = cJSON_PrintUnformatted(event);
    json_write_verbatim(json, NULL, printed);
    cJSON_free(printed);
  }
  json_close(json, ']');
}

static void write_place(JsonWriter *json, const Layout *layout, Key place) {
  row_write_fields(json, layout, &(Row){.key = place}, BY_FUNCTION | BY_FILE | BY_LINE, 0);
}

static void write_findings(JsonWriter *json, const Results *results) {
  json_open(json, "findings", '[');
  FOR_EACH (finding, &results->findings) {
    json_open(json, NULL, '{');
    write_place(json, &results->layout, (*finding)->place);
    json_write_string(json, "format", (*finding)->format);
    json_write_string(json, "message", (*finding)->place.label);
    json_write_integer(json, "count", (int64_t)(*finding)->count);
    json_open(json, "path", '[');
    FOR_EACH (call, &(*finding)->path) {
      json_open(json, NULL, '{');
      write_place(json, &results->layout, *call);
      json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
  }
  json_close(json, ']');
}

static void write_results(JsonWriter *json, const Results *results) {
  const Layout *layout = &results->layout;
  json_open(json, NULL, '{');
  json_write_integer(json, "version", RESULT_FORMAT_VERSION);
  json_write_string(json, "tool", results->tool);
  json_write_integer(json, "processes", (int64_t)results->process_count);
  json_write_integer(json, "dropped", (int64_t)results->dropped);
  if (results->unfinished_count)
    json_write_integer(json, "unfinished", (int64_t)results->unfinished_count);
  json_write_verbatim(json, "layout", layout->json);
  if (results->findings.count)
    write_findings(json, results);
  Tables tables = tables_build(results);
  FOR_EACH (table, &tables)
    table_write_rows(json, table->name, layout, table);
  tables_finish(&tables);
  if (layout->kind == RECORDS_IN_TIME) {
    write_events(json, results->timeline.events);
  } else {
    json_open(json, "records", '[');
    FOR_EACH (row, &results->records.rows)
      if (!(*row)->parent || (*row)->parent == &results->root)
        write_record(json, layout, *row, (*row)->parent ? 1 : 0);
    json_close(json, ']');
  }
  json_close(json, '}');
}

void report_append_json(Text *text, const Report *report) {
  if (report->count == 1) {
    write_results(&(JsonWriter){.out = text, .flat_depth = 3}, report->items[0]);
    return;
  }
  JsonWriter json = {.out = text, .flat_depth = 5};
  json_open(&json, NULL, '{');
  json_write_integer(&json, "version", RESULT_FORMAT_VERSION);
  json_open(&json, "tools", '[');
  FOR_EACH (results, report)
    write_results(&json, *results);
  json_close(&json, ']');
  json_close(&json, '}');
}
