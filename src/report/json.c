// The merged result, which can be read again like any other, with the tables added.
#include "report/formats.h"

#include "abi/result_format.h"

static void write_fields(JsonWriter *json, const ResultKind *kind, const Row *row, unsigned parts,
                         unsigned metrics) {
  if (parts & BY_FUNCTION)
    json_write_string(json, "function", row->key.function);
  if (parts & BY_FILE)
    json_write_string(json, "file", row->key.file);
  if (parts & BY_LINE)
    json_write_integer(json, "line", row->key.line);
  if (parts & BY_DETAIL && kind->detail)
    json_write_string(json, kind->detail, row->key.detail);
  for (int i = 0; i < MOST_METRICS; i++)
    if (metrics & 1U << i)
      json_write_integer(json, kind->metrics[i].key, (int64_t)row->values[i]);
}

void report_write_rows(JsonWriter *json, const char *key, const Results *results,
                       const Table *table) {
  json_open(json, key, '[');
  FOR_EACH (row, &table->set.rows) {
    json_open(json, NULL, '{');
    write_fields(json, results->kind, *row, table->parts, table->metrics);
    json_close(json, '}');
  }
  json_close(json, ']');
}

static void write_record(JsonWriter *json, const ResultKind *kind, const Row *row, int depth) {
  json_open(json, NULL, '{');
  if (depth)
    json_write_integer(json, "depth", depth);
  write_fields(json, kind, row, ~0U, row->present);
  json_close(json, '}');
  FOR_EACH (child, &row->children)
    write_record(json, kind, *child, depth + 1);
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

void report_append_json(Text *text, const Results *results) {
  const ResultKind *kind = results->kind;
  JsonWriter json = {.out = text, .flat_depth = 3};
  json_open(&json, NULL, '{');
  json_write_integer(&json, "version", RESULT_FORMAT_VERSION);
  json_write_string(&json, "tool", kind->tool);
  json_write_integer(&json, "processes", (int64_t)results->process_count);
  json_write_integer(&json, "dropped", (int64_t)results->dropped);
  Tables tables = tables_build(results);
  FOR_EACH (table, &tables)
    report_write_rows(&json, table->name, results, table);
  tables_finish(&tables);
  if (kind->layout == RECORDS_IN_TIME) {
    write_events(&json, results->events);
  } else {
    json_open(&json, "records", '[');
    FOR_EACH (row, &results->records.rows)
      if (!(*row)->parent || (*row)->parent == &results->root)
        write_record(&json, kind, *row, (*row)->parent ? 1 : 0);
    json_close(&json, ']');
  }
  json_close(&json, '}');
}
