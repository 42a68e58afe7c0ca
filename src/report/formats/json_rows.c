#include "report/formats/json_rows.h"

#include "abi/result_format.h"
#include "report/model/keys.h"
#include "report/passes/diff.h"

#include <math.h>

// The page gets them as they are shown.
static void write_keys(JsonWriter *json, const Layout *layout, const char *label,
                       bool is_for_page) {
  Strings texts = keys_split(layout, label);
  FOR_EACH (key, &layout->keys) {
    const char *text = texts.items[key - layout->keys.items];
    char *shown = key_shown(key, text);
    if (is_for_page || !key_is_numeric(key))
      json_write_string(json, key->name, shown);
    else if (*text == '-')
      json_write_integer(json, key->name, strtoll(text, NULL, 10));
    else
      json_write_count(json, key->name, strtoull(text, NULL, 10));
    free(shown);
  }
  strings_finish(&texts);
}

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
    char *label = owner_title(owner);
    json_write_string(json, "ownerName", label);
    free(label);
  }
  if (parts & PART_LABEL && layout->keys.count)
    write_keys(json, layout, place->label, names && names->are_for_page);
  else if (parts & PART_LABEL && layout->label)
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
  char *label = owner_title(unit);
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
  json_write_count(json, IMBALANCE_KEY, spread.imbalance);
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
    if (layout_has_sampled_lines(&results->layout) &&
        table->metrics & ~row->present & 1U << CALLS_COLUMN)
      json_write_boolean(json, "lacks_calls", true);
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
  FOR_EACH (table, &results->own_tables)
    json_write_tables(json, *table, names);
}

enum { PLACE = PART_FUNCTION | PART_FILE | PART_LINE };

static void write_path(JsonWriter *json, const Layout *layout, Names *names,
                       const Locations *path) {
  json_open(json, "path", '[');
  FOR_EACH (call, path) {
    json_open(json, NULL, '{');
    json_write_place(json, layout, names, call, NULL, PLACE);
    json_close(json, '}');
  }
  json_close(json, ']');
}

static void write_notes(JsonWriter *json, const Layout *layout, Names *names,
                        const Mentions *notes) {
  json_open(json, "notes", '[');
  FOR_EACH (note, notes) {
    json_open(json, NULL, '{');
    json_write_place(json, layout, names, &note->place, NULL, PLACE);
    json_write_string(json, "text", note->place.label);
    write_path(json, layout, names, &note->path);
    json_close(json, '}');
  }
  json_close(json, ']');
}

static void write_findings(JsonWriter *json, const char *key, const Findings *findings,
                           const Layout *layout, Names *names) {
  json_open(json, key, '[');
  FOR_EACH (finding, findings) {
    json_open(json, NULL, '{');
    json_write_place(json, layout, names, &(*finding)->place, NULL, PLACE);
    if ((*finding)->kind == FINDING_OF_HOLDER) {
      json_write_count(json, RESULT_WAITED_KEY, (*finding)->amount);
    } else {
      json_write_string(json, "format", (*finding)->format);
      json_write_string(json, "message", (*finding)->place.label);
      json_write_count(json, "count", (*finding)->count);
    }
    if ((*finding)->kind == FINDING_OF_BLOCKS)
      json_write_count(json, "bytes", (*finding)->amount);
    if ((*finding)->key)
      json_write_count(json, "key", (*finding)->key);
    write_path(json, layout, names, &(*finding)->path);
    if ((*finding)->notes.count)
      write_notes(json, layout, names, &(*finding)->notes);
    json_close(json, '}');
  }
  json_close(json, ']');
}

static void write_peer(JsonWriter *json, const char *key, int32_t peer) {
  if (peer < 0)
    json_write_string(json, key, peer_name(peer));
  else
    json_write_count(json, key, (uint64_t)peer);
}

static void write_traffic(JsonWriter *json, const Results *results) {
  TrafficList list = traffic_list(&results->traffic);
  json_open(json, RESULT_TRAFFIC_KEY, '[');
  FOR_EACH (traffic, &list) {
    json_open(json, NULL, '{');
    write_peer(json, "from", traffic->from);
    write_peer(json, "to", traffic->to);
    json_write_count(json, "count", traffic->count);
    json_write_count(json, "bytes", traffic->bytes);
    json_close(json, '}');
  }
  json_close(json, ']');
  vector_finish(&list);
}

void json_write_lists(JsonWriter *json, const Results *results, Names *names) {
  if (results->findings.count || names->are_for_page)
    write_findings(json, "findings", &results->findings, &results->layout, names);
  if (results->holders.count)
    write_findings(json, RESULT_HOLDERS_KEY, &results->holders, &results->layout, names);
  if (results->traffic.count)
    write_traffic(json, results);
}
