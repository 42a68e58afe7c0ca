#include "report/tables.h"

#include "abi/result_format.h"
#include "support/file.h"

static Key reduce(Key key, unsigned parts) {
  static const char absent[] = "";
  return (Key){parts & BY_FUNCTION ? key.function : absent, parts & BY_FILE ? key.file : absent,
               parts & BY_LABEL ? key.label : absent, parts & BY_LINE ? key.line : 0,
               parts & BY_KERNEL ? key.kernel : NULL};
}

static bool is_recursive(const Row *row) {
  for (const Row *caller = row->parent; caller; caller = caller->parent)
    if (caller->key.function == row->key.function && caller->key.file == row->key.file)
      return true;
  return false;
}

static int compare_rows(const void *left_item, const void *right_item, void *layout) {
  const Row *left = *(Row *const *)left_item, *right = *(Row *const *)right_item;
  uint64_t left_weight = row_weight(layout, left), right_weight = row_weight(layout, right);
  int orders[] = {
      (left_weight < right_weight) - (left_weight > right_weight),
      strcmp(left->key.file, right->key.file),
      (left->key.line > right->key.line) - (left->key.line < right->key.line),
      strcmp(left->key.function, right->key.function),
      strcmp(left->key.label, right->key.label),
      left->key.kernel && right->key.kernel ? strcmp(left->key.kernel, right->key.kernel) : 0};
  FOR_EACH_IN_ARRAY (order, orders)
    if (*order)
      return *order;
  return 0;
}

Table table_build(const Results *results, unsigned parts) {
  const Layout *layout = &results->layout;
  Table table = {.parts = parts};
  FOR_EACH (record, &results->records.rows) {
    Row added = **record;
    // The outermost activation's time already holds that of the inner ones.
    for (unsigned i = 0; i < layout->metrics.count; i++)
      if (layout->metrics.items[i].is_inclusive && is_recursive(*record))
        added.values[i] = 0;
    if (!(parts & BY_LINE) || added.present & layout->weight)
      row_add(row_set_get(&table.set, NULL, reduce(added.key, parts)), &added);
  }
  if (table.set.rows.count)
    qsort_r(table.set.rows.items, table.set.rows.count, sizeof(Row *), compare_rows,
            (void *)layout);
  return table;
}

Tables tables_build(const Results *results) {
  Tables tables = {0};
  FOR_EACH (wanted, &results->layout.tables) {
    Table table = table_build(results, wanted->parts);
    table.name = wanted->name;
    table.title = wanted->title;
    table.metrics = wanted->metrics;
    vector_push(&tables, table);
  }
  return tables;
}

void tables_finish(Tables *tables) {
  FOR_EACH (table, tables)
    row_set_finish(&table->set);
  vector_finish(tables);
}

void flame_init(Flame *flame, const Results *results) {
  *flame = (Flame){.root = &results->root};
  if (results->layout.kind != RECORDS_BY_SITE)
    return;
  flame->root = &flame->made_root;
  static const unsigned levels[] = {BY_FILE, BY_FUNCTION, BY_FILE | BY_LINE};
  FOR_EACH (record, &results->records.rows) {
    Row *node = &flame->made_root;
    FOR_EACH_IN_ARRAY (parts, levels)
      node = row_set_get(&flame->made, node, reduce((*record)->key, *parts));
    row_add(node, *record);
  }
}

char *flame_label(const Row *node) {
  if (*node->key.function)
    return string_copy(node->key.function);
  const char *file = path_base_name(node->key.file);
  return node->key.line ? string_format("%s:%u", file, node->key.line) : string_copy(file);
}

void flame_finish(Flame *flame) {
  row_set_finish(&flame->made);
  vector_finish(&flame->made_root.children);
}

void row_write_fields(JsonWriter *json, const Layout *layout, const Row *row, unsigned parts,
                      MetricSet metrics) {
  if (parts & BY_FUNCTION)
    json_write_string(json, "function", row->key.function);
  if (parts & BY_FILE)
    json_write_string(json, "file", row->key.file);
  if (parts & BY_LINE)
    json_write_integer(json, "line", row->key.line);
  if (parts & BY_KERNEL && row->key.kernel)
    json_write_string(json, RESULT_KERNEL_KEY, row->key.kernel);
  if (parts & BY_LABEL && layout->label)
    json_write_string(json, layout->label, row->key.label);
  for (int i = 0; i < MOST_METRICS; i++)
    if (metrics & 1U << i)
      json_write_integer(json, layout->metrics.items[i].key, (int64_t)row->values[i]);
}

void table_write_rows(JsonWriter *json, const char *key, const Layout *layout, const Table *table) {
  json_open(json, key, '[');
  FOR_EACH (row, &table->set.rows) {
    json_open(json, NULL, '{');
    row_write_fields(json, layout, *row, table->parts, table->metrics);
    json_close(json, '}');
  }
  json_close(json, ']');
}

void report_append_name(Text *text, const char *name, const char *reserved) {
  for (; *name; name++) {
    bool is_plain = (unsigned char)*name >= ' ' && *name != 0x7f && !strchr(reserved, *name);
    text_append_bytes(text, is_plain ? name : "?", 1);
  }
}
