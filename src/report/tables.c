#include "report/tables.h"

#include "support/file.h"

static Key reduce(Key key, unsigned parts) {
  static const char absent[] = "";
  return (Key){parts & BY_FUNCTION ? key.function : absent, parts & BY_FILE ? key.file : absent,
               parts & BY_DETAIL ? key.detail : absent, parts & BY_LINE ? key.line : 0};
}

static bool is_recursive(const Row *row) {
  for (const Row *caller = row->parent; caller; caller = caller->parent)
    if (caller->key.function == row->key.function && caller->key.file == row->key.file)
      return true;
  return false;
}

static int compare_rows(const void *left_item, const void *right_item, void *kind) {
  const Row *left = *(Row *const *)left_item, *right = *(Row *const *)right_item;
  uint64_t left_weight = row_weight(kind, left), right_weight = row_weight(kind, right);
  int orders[] = {(left_weight < right_weight) - (left_weight > right_weight),
                  strcmp(left->key.file, right->key.file),
                  (left->key.line > right->key.line) - (left->key.line < right->key.line),
                  strcmp(left->key.function, right->key.function),
                  strcmp(left->key.detail, right->key.detail)};
  FOR_EACH_IN_ARRAY (order, orders)
    if (*order)
      return *order;
  return 0;
}

Table table_build(const Results *results, unsigned parts) {
  const ResultKind *kind = results->kind;
  Table table = {.parts = parts};
  for (int i = 0; i < MOST_METRICS && kind->metrics[i].key; i++)
    table.metrics |= 1U << i;
  FOR_EACH (record, &results->records.rows) {
    Row added = **record;
    // The outermost activation's time already holds that of the inner ones.
    if (is_recursive(*record))
      added.values[INCLUSIVE_TIME] = 0;
    if (!(parts & BY_LINE) || added.present & kind->weight)
      row_add(row_set_get(&table.set, NULL, reduce(added.key, parts)), &added);
  }
  if (table.set.rows.count)
    qsort_r(table.set.rows.items, table.set.rows.count, sizeof(Row *), compare_rows, (void *)kind);
  return table;
}

static Table *add_table(Tables *tables, const Results *results, const char *name, const char *title,
                        unsigned parts) {
  vector_push(tables, table_build(results, parts));
  Table *table = vector_last(tables);
  table->name = name;
  table->title = title;
  return table;
}

Tables tables_build(const Results *results) {
  const ResultKind *kind = results->kind;
  Tables tables = {0};
  if (kind->layout != RECORDS_BY_LINE) {
    add_table(&tables, results, "functions", "Functions",
              kind->layout == RECORDS_BY_PATH ? BY_FUNCTION | BY_FILE | BY_LINE : BY_FUNCTION);
  } else if (kind->detail) {
    add_table(&tables, results, "totals", "Totals", BY_DETAIL);
    add_table(&tables, results, "functions", "Functions", BY_FUNCTION | BY_FILE);
    add_table(&tables, results, "lines", "Lines", BY_FUNCTION | BY_FILE | BY_LINE | BY_DETAIL);
  } else {
    const unsigned lines = 1 << COVERAGE_LINES | 1 << COVERAGE_LINES_RUN;
    add_table(&tables, results, "files", "Files", BY_FILE)->metrics = lines;
    add_table(&tables, results, "functions", "Functions", BY_FUNCTION | BY_FILE)->metrics =
        1 << COVERAGE_CALLS | lines;
    add_table(&tables, results, "lines", "Lines", BY_FUNCTION | BY_FILE | BY_LINE)->metrics =
        1 << COVERAGE_COUNT;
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
  if (results->kind->layout != RECORDS_BY_LINE)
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
