// A table of text, in columns that fit a terminal.
#ifndef REPORT_FORMATS_GRID_H
#define REPORT_FORMATS_GRID_H

#include "support/text.h"

typedef enum {
  CELL_NUMBER,
  CELL_TEXT,
  // It may lose its start to make the line fit, but not the spaces before it.
  CELL_NAME
} CellKind;

// A zeroed one is empty. Every row has cells of the kinds that the first has.
typedef struct {
  Strings cells;
  VECTOR(CellKind) kinds;
  bool has_row;
} Grid;

// Control characters become '?'.
PRINTF_LIKE(3) void grid_add(Grid *grid, CellKind kind, const char *format, ...);
void grid_end_row(Grid *grid);
// It empties the grid. A width of 0 is any.
void grid_append(Text *text, Grid *grid, size_t width);
// Says that so many more `what` are not shown, unless that is 0.
void grid_append_rest(Text *text, size_t count, const char *what);

#endif
