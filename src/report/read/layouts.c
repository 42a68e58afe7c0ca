#include "report/read/layouts.h"

#include "abi/result_format.h"
#include "embedded.h"
#include "report/model/locations.h"

#include <instrumentor/tool.h>

static unsigned named_metric(const Reader *reader, const Layout *layout, const cJSON *name) {
  int position = cJSON_IsString(name) ? layout_find(layout, name->valuestring) : -1;
  if (position < 0)
    reader_reject(reader, name, "expected the key of a column");
  return (unsigned)position;
}

static MetricSet read_metric_set(const Reader *reader, const Layout *layout, const cJSON *names) {
  MetricSet set = 0;
  for (const cJSON *name = names->child; name; name = name->next)
    set |= 1U << named_metric(reader, layout, name);
  return set;
}

static void read_column(const Reader *reader, Layout *layout, const cJSON *column) {
  if (layout->metrics.count == MOST_METRICS - 1)
    reader_reject(reader, column, "there are too many columns");
  const cJSON *unit = reader_member(reader, column, "unit", cJSON_IsString, OPTIONAL);
  const cJSON *present = reader_member(reader, column, "counts_present", cJSON_IsString, OPTIONAL);
  const cJSON *nonzero = reader_member(reader, column, "counts_nonzero", cJSON_IsString, OPTIONAL);
  Metric metric = layout_name_metric(layout, reader_string(reader, column, "key"),
                                     unit ? unit->valuestring : NULL);
  metric.is_sparse = reader_flag(reader, column, "sparse");
  metric.is_optional = metric.is_sparse || reader_flag(reader, column, "optional");
  metric.is_inclusive = reader_flag(reader, column, "inclusive");
  if (present || nonzero) {
    metric.derivation = present ? COUNTS_PRESENT : COUNTS_NONZERO;
    metric.source = named_metric(reader, layout, present ? present : nonzero);
  }
  const cJSON *ways = reader_member(reader, column, "counts_ways", cJSON_IsString, OPTIONAL);
  if (ways)
    metric.derivation = COUNTS_WAYS + reader_choice(reader, ways, "all taken");
  const cJSON *merging = reader_member(reader, column, "merge", cJSON_IsString, OPTIONAL);
  metric.merging = merging ? reader_choice(reader, merging, "sum least most") : MERGE_SUM;
  const cJSON *mean = reader_member(reader, column, "mean_of", cJSON_IsString, OPTIONAL);
  if (mean) {
    metric.derivation = IS_MEAN;
    metric.is_percentage = reader_flag(reader, column, "percent");
    metric.source = named_metric(reader, layout, mean);
    metric.divisor = named_metric(reader, layout,
                                  reader_member(reader, column, "over", cJSON_IsString, REQUIRED));
  }
  unsigned number = layout->metrics.count + 1;
  const cJSON *level = reader_member(reader, column, "level", cJSON_IsString, OPTIONAL);
  if (level) {
    layout->level = number;
    layout->level_name = string_map_intern(&layout->strings, level->valuestring);
  }
  layout->peak = reader_flag(reader, column, "peak") ? number : layout->peak;
  if (reader_flag(reader, column, "lost")) {
    layout->lost = number;
    metric.is_optional = metric.is_sparse = true;
  }
  layout->metrics.items[layout->metrics.count++] = metric;
}

static void read_table(const Reader *reader, Layout *layout, const cJSON *node) {
  TableLayout table = {
      .name = string_map_intern(&layout->strings, reader_string(reader, node, "name"))};
  table.is_of_samples = reader_flag(reader, node, "of_samples");
  for (const cJSON *part = reader_member(reader, node, "by", cJSON_IsArray, REQUIRED)->child; part;
       part = part->next)
    table.parts |=
        1U << reader_choice(reader, part,
                            layout->label ? "function file line label" : "function file line");
  const cJSON *columns = reader_member(reader, node, "columns", cJSON_IsArray, OPTIONAL);
  table.metrics =
      columns ? read_metric_set(reader, layout, columns) : (1U << layout->metrics.count) - 1;
  if (!(table.parts & ~PART_LINE))
    reader_reject(reader, node, "its rows have no name");
  vector_push(&layout->tables, table);
}

static void read_own_tables(const Reader *reader, Layout *layout, const cJSON *node) {
  READER_FOR_EACH (key, reader, node, "keys")
    vector_push(
        &layout->keys,
        (Key){string_map_intern(&layout->strings, reader_string(reader, key, "key")),
              reader_choice(reader, reader_member(reader, key, "kind", cJSON_IsString, REQUIRED),
                            RESULT_KEY_KINDS)});
  READER_FOR_EACH (table, reader, node, RESULT_OWN_TABLES_KEY) {
    vector_push(&layout->own_tables, layout_read(reader, table));
    const Layout *own = vector_last(&layout->own_tables);
    if (!own->keys.count || own->tables.count != 1 || own->kind != RECORDS_BY_SITE || !own->label)
      reader_reject(reader, table, "a tool's own table has keys, a label, and one table of sites");
  }
  if (layout->own_tables.count)
    layout->own_tables_json =
        cJSON_PrintUnformatted(cJSON_GetObjectItemCaseSensitive(node, RESULT_OWN_TABLES_KEY));
}

Layout layout_read(const Reader *reader, const cJSON *node) {
  Layout layout = {.kind = reader_choice(
                       reader, reader_member(reader, node, "records", cJSON_IsString, REQUIRED),
                       "sites paths timeline")};
  const cJSON *label = reader_member(reader, node, "label", cJSON_IsString, OPTIONAL);
  layout.label = label ? string_map_intern(&layout.strings, label->valuestring) : NULL;
  for (const cJSON *column = reader_member(reader, node, "columns", cJSON_IsArray, REQUIRED)->child;
       column; column = column->next)
    read_column(reader, &layout, column);
  if (layout.kind == RECORDS_IN_TIME && layout.metrics.count != TIMED_COLUMNS)
    reader_reject(reader, node, "a timeline has three columns");
  layout.weight = read_metric_set(reader, &layout,
                                  reader_member(reader, node, "weight", cJSON_IsArray, REQUIRED));
  for (const cJSON *table = reader_member(reader, node, "tables", cJSON_IsArray, REQUIRED)->child;
       table; table = table->next)
    read_table(reader, &layout, table);
  layout.has_experiments = reader_flag(reader, node, "experiments");
  layout.has_call_sites = reader_flag(reader, node, "call_sites");
  if (layout.has_experiments && layout.metrics.count <= __INSTRUMENTOR_TIME_SQUARED)
    reader_reject(reader, node, "experiments have six columns");
  if ((layout.has_call_sites || layout_has_sampled_lines(&layout)) &&
      layout.metrics.count < TIMED_COLUMNS)
    reader_reject(reader, node, "samples need three columns");
  if (!layout.level != !layout.peak || (layout.level && layout.kind != RECORDS_BY_PATH))
    reader_reject(reader, node, "a level needs a peak, and paths");
  if (!layout.weight && layout.tables.count)
    reader_reject(reader, node, "its tables have no weight");
  read_own_tables(reader, &layout, node);
  layout.json = cJSON_PrintUnformatted(node);
  return layout;
}

Layout layout_of_result(const Reader *reader, const cJSON *result) {
  const cJSON *own = reader_member(reader, result, "layout", cJSON_IsObject, OPTIONAL);
  if (own)
    return layout_read(reader, own);
  cJSON *released = cJSON_Parse(embedded_released_layouts_json);
  const cJSON *known =
      cJSON_GetObjectItemCaseSensitive(released, reader_string(reader, result, "tool"));
  if (!known)
    reader_reject(reader, cJSON_GetObjectItemCaseSensitive(result, "tool"),
                  "the result has no layout, and no such tool ever wrote one without");
  Layout layout = layout_read(reader, known);
  cJSON_Delete(released);
  return layout;
}
