#include "report/formats/json_rows.h"

#include "abi/result_format.h"
#include "report/passes/diff.h"

void json_write_key(JsonWriter *json, const Layout *layout, Names *names, const Key *key,
                    unsigned parts) {
  if (parts & PART_FUNCTION)
    json_write_string(json, "function", key->function);
  if (parts & PART_FUNCTION && names)
    json_write_string(json, "short_name", names_short(names, key));
  if (parts & PART_FILE)
    json_write_string(json, "file", key->file);
  if (parts & PART_LINE)
    json_write_count(json, "line", key->line);
  if (parts & PART_CATEGORY || *key->category)
    json_write_string(json, RESULT_CATEGORY_KEY, category_name(key->category));
  if (parts & PART_OWNER && key->owner)
    owner_write(json, key->owner);
  if (parts & PART_LABEL && layout->label)
    json_write_string(json, layout->label, key->label);
}

void json_write_values(JsonWriter *json, const Layout *layout, const Row *row, MetricSet metrics) {
  for (unsigned i = 0; i < layout->metrics.count; i++) {
    const Metric *metric = &layout->metrics.items[i];
    if (!(metrics >> i & 1))
      continue;
    if (metric->derivation == IS_MEAN)
      json_write_real(json, metric->key, row_mean(metric, row));
    else if (metric->merging && !(row->present >> i & 1))
      json_write_string(json, metric->key, NULL);
    else
      json_write_count(json, metric->key, row->values[i]);
  }
}

static void write_base(JsonWriter *json, const Results *results, const Table *table,
                       const Row *row) {
  Row base = {.present = row->base ? row->base->present : 0};
  for (unsigned i = 0; i < results->layout.metrics.count; i++)
    base.values[i] = diff_base_value(results, row, i);
  json_open(json, "base", '{');
  json_write_values(json, &results->layout, &base, table->metrics);
  json_close(json, '}');
}

static void write_unit(JsonWriter *json, const char *key, const Owner *unit) {
  char *label = owner_label(unit);
  json_open(json, key, '{');
  json_write_string(json, "name", label);
  owner_write(json, unit);
  json_close(json, '}');
  free(label);
}

static void write_spread(JsonWriter *json, const Table *table, const Row *row) {
  Spread spread = table_spread(table, row);
  json_open(json, "spread", '{');
  json_write_count(json, "least", spread.least);
  json_write_real(json, "mean", spread.mean);
  json_write_count(json, "most", spread.most);
  write_unit(json, "least_in", spread.least_in);
  write_unit(json, "most_in", spread.most_in);
  json_close(json, '}');
}

void json_write_table(JsonWriter *json, const char *key, const Results *results, Names *names,
                      const Table *table) {
  json_open(json, key, '[');
  for (size_t i = 0; i < table_shown_count(results, table); i++) {
    const Row *row = table->set.rows.items[i];
    json_open(json, NULL, '{');
    json_write_key(json, &results->layout, names, &row->key, table->parts);
    json_write_values(json, &results->layout, row, table->metrics);
    if (results->base)
      write_base(json, results, table, row);
    if (table->units.count)
      write_spread(json, table, row);
    json_close(json, '}');
  }
  json_close(json, ']');
}

void json_write_findings(JsonWriter *json, const Results *results, Names *names) {
  enum { PLACE = PART_FUNCTION | PART_FILE | PART_LINE };
  json_open(json, "findings", '[');
  FOR_EACH (finding, &results->findings) {
    json_open(json, NULL, '{');
    json_write_key(json, &results->layout, names, &(*finding)->place, PLACE);
    json_write_string(json, "format", (*finding)->format);
    json_write_string(json, "message", (*finding)->place.label);
    json_write_count(json, "count", (*finding)->count);
    json_open(json, "path", '[');
    FOR_EACH (call, &(*finding)->path) {
      json_open(json, NULL, '{');
      json_write_key(json, &results->layout, names, call, PLACE);
      json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
  }
  json_close(json, ']');
}
