#include "report/formats/json_rows.h"

#include "abi/result_format.h"
#include "report/passes/diff.h"

#include <math.h>

void json_write_place(JsonWriter *json, const Layout *layout, Names *names, const Location *place,
                      const Owner *owner, unsigned parts) {
  if (parts & PART_FUNCTION)
    json_write_string(json, "function", place->function);
  if (parts & PART_FUNCTION && names)
    json_write_string(json, "short_name", names_short(names, place));
  if (parts & PART_FUNCTION && names && names->are_for_page)
    json_write_string(json, "shownName", names_function(names, place));
  if (parts & PART_FILE)
    json_write_string(json, "file", place->file);
  if (parts & PART_LINE)
    json_write_count(json, "line", place->line);
  if (parts & PART_CATEGORY || *place->category)
    json_write_string(json, RESULT_CATEGORY_KEY, location_category(place));
  if (parts & PART_OWNER && owner)
    owner_write(json, owner);
  if (parts & PART_OWNER && owner && names && names->are_for_page) {
    char *label = owner_label(owner);
    json_write_string(json, "ownerName", label);
    free(label);
  }
  if (parts & PART_LABEL && layout->label)
    json_write_string(json, layout->label, place->label);
  if (parts & PART_CALLERS)
    json_write_string(json, "callers", place->label);
}

void json_write_values(JsonWriter *json, const Layout *layout, const uint64_t *values,
                       MetricSet present, MetricSet wanted) {
  for (unsigned i = 0; i < layout->metrics.count; i++) {
    const Metric *metric = &layout->metrics.items[i];
    if (!(wanted >> i & 1) || (metric->is_sparse && !(present >> i & 1)))
      continue;
    if (metric->derivation == IS_MEAN)
      json_write_real(json, metric->key, metric_mean(metric, values));
    else if (metric->merging && !(present >> i & 1))
      json_write_string(json, metric->key, NULL);
    else
      json_write_count(json, metric->key, values[i]);
  }
}

static void write_base(JsonWriter *json, const Results *results, const Table *table,
                       const Row *row) {
  uint64_t values[MOST_METRICS];
  for (unsigned i = 0; i < results->layout.metrics.count; i++)
    values[i] = diff_base_value(results, row, i);
  json_open(json, "base", '{');
  json_write_values(json, &results->layout, values, row->base ? row->base->present : 0,
                    table->metrics);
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
    json_write_place(json, &results->layout, names, row->place, row->owner, table->parts);
    json_write_values(json, &results->layout, row->values, row->present, table->metrics);
    if (row->has_inlined_code)
      json_write_boolean(json, RESULT_INLINED_KEY, true);
    if (results->base)
      write_base(json, results, table, row);
    if (table->has_noise)
      json_write_count(json, "weight_noise", (uint64_t)ceil(row->noise));
    if (table->units.count)
      write_spread(json, table, row);
    json_close(json, '}');
  }
  json_close(json, ']');
}

void json_write_tables(JsonWriter *json, const Results *results, Names *names) {
  TablePlans plans = tables_plan(results);
  FOR_EACH (plan, &plans) {
    Table table = table_build_planned(results, plan);
    json_write_table(json, plan->name, results, names, &table);
    table_finish(&table);
  }
  table_plans_finish(&plans);
}

void json_write_findings(JsonWriter *json, const Results *results, Names *names) {
  enum { PLACE = PART_FUNCTION | PART_FILE | PART_LINE };
  json_open(json, "findings", '[');
  FOR_EACH (finding, &results->findings) {
    json_open(json, NULL, '{');
    json_write_place(json, &results->layout, names, &(*finding)->place, NULL, PLACE);
    json_write_string(json, "format", (*finding)->format);
    json_write_string(json, "message", (*finding)->place.label);
    json_write_count(json, "count", (*finding)->count);
    if ((*finding)->is_of_blocks)
      json_write_count(json, "bytes", (*finding)->bytes);
    json_open(json, "path", '[');
    FOR_EACH (call, &(*finding)->path) {
      json_open(json, NULL, '{');
      json_write_place(json, &results->layout, names, call, NULL, PLACE);
      json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
  }
  json_close(json, ']');
}
