#include "report/formats.h"

#include <inttypes.h>

// The cells of a table, row by row. Numbers come first, since names can be of any length.
typedef struct {
  Strings cells;
  size_t columns, numeric_columns;
} Grid;

static char *format_value(const Metric *metric, uint64_t value) {
  return metric->is_time ? string_format("%.3f", (double)value / 1e6)
                         : string_format("%" PRIu64, value);
}

static void add_name(Grid *grid, const char *name, unsigned line) {
  Text cell = {0};
  report_append_name(&cell, name, "");
  if (line)
    text_printf(&cell, ":%u", line);
  vector_push(&grid->cells, text_release(&cell));
}

// A null `row` is the heading.
static void add_row(Grid *grid, const ResultKind *kind, const Table *table, const Row *row) {
  size_t start = grid->cells.count;
  for (int i = 0; i < MOST_METRICS; i++) {
    const Metric *metric = &kind->metrics[i];
    if (table->metrics & 1U << i)
      vector_push(&grid->cells,
                  row ? format_value(metric, row->values[i])
                      : string_format("%s%s", metric->heading, metric->is_time ? " ms" : ""));
  }
  grid->numeric_columns = grid->cells.count - start;
  if (table->parts & BY_DETAIL)
    add_name(grid, row ? row->key.detail : kind->detail, 0);
  if (table->parts & BY_FUNCTION)
    add_name(grid, row ? row->key.function : "function", 0);
  if (table->parts & BY_FILE)
    add_name(grid, row ? row->key.file : "source", row ? row->key.line : 0);
  grid->columns = grid->cells.count - start;
}

static void append_grid(Text *text, const Grid *grid) {
  enum { WIDEST_PADDING = 40, MOST_COLUMNS = MOST_METRICS + 3 };
  size_t widths[MOST_COLUMNS] = {0};
  for (size_t i = 0; i < grid->cells.count; i++) {
    size_t width = strlen(grid->cells.items[i]), *widest = &widths[i % grid->columns];
    if (width > *widest)
      *widest = width < WIDEST_PADDING ? width : WIDEST_PADDING;
  }
  for (size_t i = 0; i < grid->cells.count; i++) {
    size_t column = i % grid->columns;
    if (column + 1 == grid->columns)
      text_printf(text, "  %s\n", grid->cells.items[i]);
    else
      text_printf(text, column < grid->numeric_columns ? "  %*s" : "  %-*s", (int)widths[column],
                  grid->cells.items[i]);
  }
}

static int compare_inclusive(const void *left_item, const void *right_item) {
  const Row *left = *(Row *const *)left_item, *right = *(Row *const *)right_item;
  uint64_t left_time = left->values[INCLUSIVE_TIME], right_time = right->values[INCLUSIVE_TIME];
  return left_time == right_time ? strcmp(left->key.function, right->key.function)
                                 : (left_time < right_time) - (left_time > right_time);
}

// Paths below a thousandth of the whole would bury the rest.
static size_t add_paths(Grid *grid, const ResultKind *kind, const Table *table, const Row *node,
                        int depth, uint64_t least) {
  size_t hidden = 0;
  if (node->children.count)
    qsort(node->children.items, node->children.count, sizeof(Row *), compare_inclusive);
  FOR_EACH (child, &node->children) {
    Row shown = **child;
    if (shown.values[INCLUSIVE_TIME] < least) {
      hidden++;
      continue;
    }
    char *name = string_format("%*s%s", 2 * depth, "", shown.key.function);
    shown.key.function = name;
    add_row(grid, kind, table, &shown);
    free(name);
    hidden += add_paths(grid, kind, table, *child, depth + 1, least);
  }
  return hidden;
}

static void append_paths(Text *text, const Results *results, unsigned metrics) {
  enum { FEW_PATHS = 100 };
  uint64_t whole = 0;
  FOR_EACH (child, &results->root.children)
    whole += (*child)->values[INCLUSIVE_TIME];
  Table table = {.parts = BY_FUNCTION, .metrics = metrics};
  Grid grid = {0};
  add_row(&grid, results->kind, &table, NULL);
  size_t hidden = add_paths(&grid, results->kind, &table, &results->root, 0,
                            results->records.rows.count > FEW_PATHS ? whole / 1000 : 0);
  text_append(text, "\nCall paths\n");
  append_grid(text, &grid);
  if (hidden)
    text_printf(text, "  (%zu branches under 0.1%% of the time are only in the other formats)\n",
                hidden);
  strings_finish(&grid.cells);
}

void report_append_text(Text *text, const Results *results) {
  text_printf(text, "%s of %" PRIu64 " process%s\n", results->kind->tool, results->process_count,
              results->process_count == 1 ? "" : "es");
  if (results->dropped)
    text_printf(text, "%" PRIu64 " events were dropped, so the counts are incomplete\n",
                results->dropped);
  Tables tables = tables_build(results);
  unsigned metrics = 0;
  FOR_EACH (table, &tables) {
    Grid grid = {0};
    add_row(&grid, results->kind, table, NULL);
    FOR_EACH (row, &table->set.rows)
      add_row(&grid, results->kind, table, *row);
    text_printf(text, "\n%s\n", table->title);
    append_grid(text, &grid);
    strings_finish(&grid.cells);
    metrics = table->metrics;
  }
  if (results->kind->layout != RECORDS_BY_LINE)
    append_paths(text, results, metrics);
  tables_finish(&tables);
}
