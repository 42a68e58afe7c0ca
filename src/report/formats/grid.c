#include "report/formats/grid.h"

#include "report/passes/names.h"

#define CUT "..."

enum { GAP = 2, NARROWEST_NAME = 20 };

void grid_add(Grid *grid, CellKind kind, const char *format, ...) {
  Text raw = {0}, cell = {0};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&raw, format, arguments);
  va_end(arguments);
  text_append_name(&cell, text_string(&raw), "");
  text_finish(&raw);
  vector_push(&grid->cells, text_release(&cell));
  if (!grid->has_row)
    vector_push(&grid->kinds, kind);
}

void grid_end_row(Grid *grid) {
  grid->has_row = true;
}

static bool starts_character(char byte) {
  return (byte & 0xc0) != 0x80;
}

static size_t width_of(const char *cell) {
  size_t width = 0;
  for (; *cell; cell++)
    width += starts_character(*cell);
  return width;
}

static void narrow_names(const Grid *grid, size_t *widths, size_t most) {
  for (;;) {
    size_t total = 0, *widest = NULL;
    for (size_t i = 0; i < grid->kinds.count; i++) {
      total += GAP + widths[i];
      if (grid->kinds.items[i] == CELL_NAME && widths[i] > (widest ? *widest : NARROWEST_NAME))
        widest = &widths[i];
    }
    if (total <= most || !widest)
      return;
    --*widest;
  }
}

// Returns its width.
static size_t append_cut(Text *text, const char *cell, size_t most) {
  size_t width = width_of(cell), indent = strspn(cell, " ");
  if (width <= most) {
    text_append(text, cell);
    return width;
  }
  const char *rest = cell + indent;
  for (size_t kept = width - indent;
       kept > NARROWEST_NAME - strlen(CUT) && indent + strlen(CUT) + kept > most; kept--)
    do
      rest++;
    while (!starts_character(*rest));
  const char *mark = rest == cell + indent ? "" : CUT;
  text_printf(text, "%*s%s%s", (int)indent, "", mark, rest);
  return indent + strlen(mark) + width_of(rest);
}

void grid_append(Text *text, Grid *grid, size_t width) {
  // With no limit, one long name must not push the next column out of sight in every row.
  enum { WIDEST_PADDING = 60 };
  size_t count = grid->kinds.count, *widths = allocate(count, sizeof *widths);
  for (size_t i = 0; i < grid->cells.count; i++)
    if (width_of(grid->cells.items[i]) > widths[i % count])
      widths[i % count] = width_of(grid->cells.items[i]);
  if (width)
    narrow_names(grid, widths, width);
  for (size_t i = 0; i < grid->cells.count; i++) {
    size_t column = i % count,
           padded = width || widths[column] < WIDEST_PADDING ? widths[column] : WIDEST_PADDING;
    const char *cell = grid->cells.items[i];
    bool is_number = grid->kinds.items[column] == CELL_NUMBER;
    text_printf(text, "%*s", (int)(GAP + (is_number ? padded - width_of(cell) : 0)), "");
    size_t used = append_cut(text, cell, widths[column]);
    text_printf(text, "%*s", (int)(is_number || used > padded ? 0 : padded - used), "");
    if (column + 1 != count)
      continue;
    while (text->data[text->length - 1] == ' ')
      text->length--;
    text_append(text, "\n");
  }
  free(widths);
  strings_finish(&grid->cells);
  vector_finish(&grid->kinds);
  grid->has_row = false;
}

void grid_append_rest(Text *text, size_t count, const char *what) {
  if (count)
    text_printf(text, "  (%zu more %s%s; --top 0 shows all)\n", count, what,
                count == 1                     ? ""
                : string_ends_with(what, "ch") ? "es"
                                               : "s");
}
