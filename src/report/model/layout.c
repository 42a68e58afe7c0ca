#include "report/model/layout.h"

#include "embedded.h"

int layout_find(const Layout *layout, const char *key) {
  FOR_EACH (metric, &layout->metrics)
    if (string_equals(metric->key, key))
      return (int)(metric - layout->metrics.items);
  return -1;
}

static unsigned position_among(const Reader *reader, const cJSON *word, const char *choices) {
  Strings words = strings_split(choices, " ");
  unsigned position = 0;
  while (position < words.count &&
         !(cJSON_IsString(word) && string_equals(words.items[position], word->valuestring)))
    position++;
  if (position == words.count)
    reader_reject(reader, word, "expected one of: %s", choices);
  strings_finish(&words);
  return position;
}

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

// "bytes_read" becomes "bytes read", and "self_ns", whose unit is shown apart, "self".
static const char *heading_of(Layout *layout, const char *key, bool is_time) {
  char *heading = string_copy_bytes(
      key, strlen(key) - (is_time && string_ends_with(key, "_ns") ? strlen("_ns") : 0));
  for (char *letter = heading; (letter = strchr(letter, '_'));)
    *letter = ' ';
  const char *kept = string_map_intern(&layout->strings, heading);
  free(heading);
  return kept;
}

static void read_column(const Reader *reader, Layout *layout, const cJSON *column) {
  if (layout->metrics.count == MOST_METRICS - 1)
    reader_reject(reader, column, "there are too many columns");
  const cJSON *unit = reader_member(reader, column, "unit", cJSON_IsString, OPTIONAL);
  const cJSON *present = reader_member(reader, column, "counts_present", cJSON_IsString, OPTIONAL);
  const cJSON *nonzero = reader_member(reader, column, "counts_nonzero", cJSON_IsString, OPTIONAL);
  Metric metric = {.key = string_map_intern(&layout->strings, reader_string(reader, column, "key")),
                   .is_time = unit && string_equals(unit->valuestring, "ns"),
                   .is_optional = cJSON_IsTrue(
                       reader_member(reader, column, "optional", cJSON_IsBool, OPTIONAL)),
                   .is_inclusive = cJSON_IsTrue(
                       reader_member(reader, column, "inclusive", cJSON_IsBool, OPTIONAL))};
  metric.heading = heading_of(layout, metric.key, metric.is_time);
  if (unit && !metric.is_time && !strstr(metric.heading, unit->valuestring)) {
    char *heading = string_format("%s %s", metric.heading, unit->valuestring);
    metric.heading = string_map_intern(&layout->strings, heading);
    free(heading);
  }
  if (present || nonzero) {
    metric.derivation = present ? COUNTS_PRESENT : COUNTS_NONZERO;
    metric.source = named_metric(reader, layout, present ? present : nonzero);
  }
  const cJSON *ways = reader_member(reader, column, "counts_ways", cJSON_IsString, OPTIONAL);
  if (ways)
    metric.derivation = COUNTS_WAYS + position_among(reader, ways, "all taken");
  const cJSON *merging = reader_member(reader, column, "merge", cJSON_IsString, OPTIONAL);
  metric.merging = merging ? position_among(reader, merging, "sum least most") : MERGE_SUM;
  const cJSON *mean = reader_member(reader, column, "mean_of", cJSON_IsString, OPTIONAL);
  if (mean) {
    metric.derivation = IS_MEAN;
    metric.source = named_metric(reader, layout, mean);
    metric.divisor = named_metric(reader, layout,
                                  reader_member(reader, column, "over", cJSON_IsString, REQUIRED));
  }
  layout->metrics.items[layout->metrics.count++] = metric;
}

static void read_table(const Reader *reader, Layout *layout, const cJSON *node) {
  TableLayout table = {
      .name = string_map_intern(&layout->strings, reader_string(reader, node, "name"))};
  table.is_of_samples =
      cJSON_IsTrue(reader_member(reader, node, "of_samples", cJSON_IsBool, OPTIONAL));
  for (const cJSON *part = reader_member(reader, node, "by", cJSON_IsArray, REQUIRED)->child; part;
       part = part->next)
    table.parts |=
        1U << position_among(reader, part,
                             layout->label ? "function file line label" : "function file line");
  const cJSON *columns = reader_member(reader, node, "columns", cJSON_IsArray, OPTIONAL);
  table.metrics =
      columns ? read_metric_set(reader, layout, columns) : (1U << layout->metrics.count) - 1;
  if (!(table.parts & ~PART_LINE))
    reader_reject(reader, node, "its rows have no name");
  vector_push(&layout->tables, table);
}

static Layout read_layout(const Reader *reader, const cJSON *node) {
  Layout layout = {.kind = position_among(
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
  layout.has_experiments =
      cJSON_IsTrue(reader_member(reader, node, "experiments", cJSON_IsBool, OPTIONAL));
  if (!layout.weight && layout.tables.count)
    reader_reject(reader, node, "its tables have no weight");
  layout.json = cJSON_PrintUnformatted(node);
  return layout;
}

Layout layout_read(const Reader *reader, const cJSON *result) {
  const cJSON *own = reader_member(reader, result, "layout", cJSON_IsObject, OPTIONAL);
  if (own)
    return read_layout(reader, own);
  cJSON *released = cJSON_Parse(embedded_released_layouts_json);
  const cJSON *known =
      cJSON_GetObjectItemCaseSensitive(released, reader_string(reader, result, "tool"));
  if (!known)
    reader_reject(reader, cJSON_GetObjectItemCaseSensitive(result, "tool"),
                  "the result has no layout, and no such tool ever wrote one without");
  Layout layout = read_layout(reader, known);
  cJSON_Delete(released);
  return layout;
}

unsigned layout_add_extra(Layout *layout, const char *key) {
  if (layout_find(layout, key) >= 0)
    return (unsigned)layout_find(layout, key);
  if (layout->metrics.count == MOST_METRICS)
    fatal("the results have too many columns, such as '%s'\nReport on runs that counted the same "
          "events.",
          key);
  layout->metrics.items[layout->metrics.count] =
      (Metric){string_map_intern(&layout->strings, key), heading_of(layout, key, false),
               .is_optional = true, .is_extra = true};
  return layout->metrics.count++;
}

int layout_line_metric(const Layout *layout) {
  FOR_EACH (metric, &layout->metrics)
    if (metric->derivation == COUNTS_NONZERO)
      return (int)metric->source;
  return -1;
}

const Metric *layout_weight_metric(const Layout *layout) {
  return layout->weight ? &layout->metrics.items[__builtin_ctz(layout->weight)] : NULL;
}

// Derived and extra metrics come last.
static unsigned recorded_count(const Layout *layout) {
  unsigned count = layout->metrics.count;
  while (count && (layout->metrics.items[count - 1].derivation != FROM_RECORDS ||
                   layout->metrics.items[count - 1].is_extra))
    count--;
  return count;
}

bool layouts_agree(const Layout *left, const Layout *right) {
  bool agree = left->kind == right->kind && recorded_count(left) == recorded_count(right) &&
               string_equals(left->label ? left->label : "", right->label ? right->label : "");
  for (unsigned i = 0; agree && i < recorded_count(left); i++)
    agree = string_equals(left->metrics.items[i].key, right->metrics.items[i].key);
  return agree;
}

void layout_finish(Layout *layout) {
  vector_finish(&layout->tables);
  string_map_finish(&layout->strings);
  cJSON_free(layout->json);
}
