// The table that joins several tools.
#include "report/formats/text_page.h"

#include "report/passes/overview.h"
#include "support/file.h"

#include <math.h>

// A null row stands for the heading.
static void add_row(Grid *grid, const Overview *overview, const OverviewRow *row) {
  for (OverviewColumn column = 0; column < OVERVIEW_COLUMN_COUNT; column++) {
    const OverviewRule *rule = &overview_rules[column];
    if (!overview->has_column[column])
      continue;
    if (!row || isnan(row->values[column]))
      grid_add(grid, CELL_NUMBER, "%s", row ? "-" : rule->heading);
    else if (column == OVERVIEW_TIME)
      grid_add(grid, CELL_NUMBER, "%.3f", row->values[column] / 1e6);
    else
      grid_add(grid, CELL_NUMBER, "%.*f%s", rule->sources ? 0 : 3, row->values[column],
               column == OVERVIEW_CALLS && row->is_inlined ? "+" : "");
  }
  grid_add(grid, CELL_NAME, "%s", row ? row->name : "function");
  grid_add(grid, CELL_NAME, "%s", row ? path_base_name(row->file) : "source");
  grid_end_row(grid);
}

void text_append_overview(Text *text, const Report *report, size_t width) {
  Overview overview = overview_build(report);
  Grid grid = {0};
  if (overview.rows.count) {
    text_append(text, "Overview, for one run\n");
    FOR_EACH (note, &overview.notes) {
      text_append_name(text, *note, "");
      text_append(text, "\n");
    }
    add_row(&grid, &overview, NULL);
    FOR_EACH (row, &overview.rows)
      add_row(&grid, &overview, row);
    grid_append(text, &grid, width);
    grid_append_rest(text, overview.rest_count, "row");
    text_append(text, "\n");
  }
  overview_finish(&overview);
}
