#include "report/formats.h"

#include "report/tables.h"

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
static void add_row(Grid *grid, const Layout *layout, const Table *table, const Row *row) {
  size_t start = grid->cells.count;
  for (unsigned i = 0; i < layout->metrics.count; i++) {
    const Metric *metric = &layout->metrics.items[i];
    if (table->metrics & 1U << i)
      vector_push(&grid->cells,
                  row ? format_value(metric, row->values[i])
                      : string_format("%s%s", metric->heading, metric->is_time ? " ms" : ""));
  }
  grid->numeric_columns = grid->cells.count - start;
  if (table->parts & BY_KERNEL)
    add_name(grid, row ? row->key.kernel : "kernel", 0);
  if (table->parts & BY_LABEL)
    add_name(grid, row ? row->key.label : layout->label, 0);
  if (table->parts & BY_FUNCTION)
    add_name(grid, row ? row->key.function : "function", 0);
  if (table->parts & BY_FILE)
    add_name(grid, row ? row->key.file : "source", row ? row->key.line : 0);
  grid->columns = grid->cells.count - start;
}

static void append_grid(Text *text, const Grid *grid) {
  enum { WIDEST_PADDING = 40, MOST_CELLS = MOST_METRICS + 4 };
  size_t widths[MOST_CELLS] = {0};
  for (size_t i = 0, column = 0; i < grid->cells.count; i++) {
    size_t width = strlen(grid->cells.items[i]);
    if (width > widths[column])
      widths[column] = width < WIDEST_PADDING ? width : WIDEST_PADDING;
    column = column + 1 == grid->columns ? 0 : column + 1;
  }
  for (size_t i = 0, column = 0; i < grid->cells.count; i++) {
    if (column + 1 == grid->columns)
      text_printf(text, "  %s\n", grid->cells.items[i]);
    else
      text_printf(text, column < grid->numeric_columns ? "  %*s" : "  %-*s", (int)widths[column],
                  grid->cells.items[i]);
    column = column + 1 == grid->columns ? 0 : column + 1;
  }
}

// A path's weight with that of its callees.
static uint64_t add_totals(Map *totals, const Layout *layout, const Row *node) {
  uint64_t total = row_weight(layout, node);
  FOR_EACH (child, &node->children)
    total += add_totals(totals, layout, *child);
  map_put(totals, node, (void *)(uintptr_t)total); // NOLINT(performance-no-int-to-ptr)
  return total;
}

static uint64_t total_of(const Map *totals, const Row *node) {
  return (uintptr_t)map_get(totals, node);
}

static int compare_totals(const void *left_item, const void *right_item, void *totals) {
  const Row *left = *(Row *const *)left_item, *right = *(Row *const *)right_item;
  uint64_t left_total = total_of(totals, left), right_total = total_of(totals, right);
  return left_total == right_total ? strcmp(left->key.function, right->key.function)
                                   : (left_total < right_total) - (left_total > right_total);
}

typedef struct {
  Grid grid;
  const Layout *layout;
  Table table;
  Map totals;
  // Lighter branches are only counted.
  uint64_t least;
  size_t hidden;
} Tree;

static void add_paths(Tree *tree, const Row *node, int depth) {
  if (node->children.count)
    qsort_r(node->children.items, node->children.count, sizeof(Row *), compare_totals,
            &tree->totals);
  FOR_EACH (child, &node->children) {
    Row shown = **child;
    if (total_of(&tree->totals, *child) < tree->least) {
      tree->hidden++;
      continue;
    }
    char *name = string_format("%*s%s", 2 * depth, "", shown.key.function);
    shown.key.function = name;
    add_row(&tree->grid, tree->layout, &tree->table, &shown);
    free(name);
    add_paths(tree, *child, depth + 1);
  }
}

// Among many paths, those below a thousandth of the whole would bury the rest.
static void append_paths(Text *text, const Results *results) {
  enum { FEW_PATHS = 100 };
  Tree tree = {.layout = &results->layout, .table = {.parts = BY_FUNCTION, .metrics = UINT32_MAX}};
  uint64_t whole = add_totals(&tree.totals, tree.layout, &results->root);
  tree.least = results->records.rows.count > FEW_PATHS ? (whole + 999) / 1000 : 0;
  add_row(&tree.grid, tree.layout, &tree.table, NULL);
  add_paths(&tree, &results->root, 0);
  text_append(text, "\nCall paths\n");
  append_grid(text, &tree.grid);
  if (tree.hidden)
    text_printf(text, "  (%zu branches under 0.1%% of the whole are only in the other formats)\n",
                tree.hidden);
  strings_finish(&tree.grid.cells);
  map_finish(&tree.totals);
}

static void append_place(Text *text, const char *lead, Key place) {
  text_printf(text, "    %s ", lead);
  report_append_name(text, place.function, "");
  text_append(text, ", ");
  report_append_name(text, place.file, "");
  text_printf(text, place.line ? ":%u\n" : "\n", place.line);
}

static void append_findings(Text *text, const Results *results) {
  text_append(text, results->findings.count ? "\nFindings\n" : "");
  FOR_EACH (finding, &results->findings) {
    text_append(text, "  ");
    report_append_name(text, (*finding)->place.label, "");
    text_printf(text, " (%" PRIu64 " time%s)\n", (*finding)->count,
                (*finding)->count == 1 ? "" : "s");
    append_place(text, "at", (*finding)->place);
    FOR_EACH (call, &(*finding)->path)
      append_place(text, "in", *call);
  }
}

static void append_results(Text *text, const Results *results) {
  report_append_name(text, results->tool, "");
  text_printf(text, " of %" PRIu64 " process%s\n", results->process_count,
              results->process_count == 1 ? "" : "es");
  if (results->unfinished_count)
    text_printf(text,
                "%" PRIu64
                " did not exit normally, or is still running; this is what it had recorded\n",
                results->unfinished_count);
  if (results->dropped)
    text_printf(text, "%" PRIu64 " events were dropped, so the counts are incomplete\n",
                results->dropped);
  append_findings(text, results);
  Tables tables = tables_build(results);
  FOR_EACH (table, &tables) {
    Grid grid = {0};
    add_row(&grid, &results->layout, table, NULL);
    FOR_EACH (row, &table->set.rows)
      add_row(&grid, &results->layout, table, *row);
    text_printf(text, "\n%s\n", table->title);
    append_grid(text, &grid);
    strings_finish(&grid.cells);
  }
  if (results->layout.kind != RECORDS_BY_SITE)
    append_paths(text, results);
  tables_finish(&tables);
}

void report_append_text(Text *text, const Report *report) {
  FOR_EACH (results, report) {
    text_append(text, results == report->items ? "" : "\n");
    append_results(text, *results);
  }
}
