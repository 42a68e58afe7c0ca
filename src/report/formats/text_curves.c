// What speeding places up would gain.
#include "report/formats/text_page.h"

#include "report/passes/curves.h"

#include <inttypes.h>
#include <math.h>

// A bar from the axis to the gain, with dots as far as its error reaches.
static void add_point(Page *page, const Point *point) {
  enum { LOWEST = -20, HIGHEST = 100, STEP = 2, CELLS = (HIGHEST - LOWEST) / STEP + 1 };
  char bar[CELLS + 1] = "";
  for (int cell = 0, gain = LOWEST; cell < CELLS; cell++, gain += STEP) {
    bool is_reached =
        gain > 0 ? gain <= point->gain + STEP / 2.0 : gain >= point->gain - STEP / 2.0;
    bar[cell] = (char)(!gain                                      ? '|'
                       : is_reached                               ? '#'
                       : fabs(gain - point->gain) <= point->error ? '.'
                                                                  : ' ');
  }
  grid_add(&page->grid, CELL_NUMBER, "%u%%", point->speed_up);
  grid_add(&page->grid, CELL_NUMBER, "%" PRIu64, point->experiments);
  grid_add(&page->grid, CELL_NUMBER, "%+.1f%%", point->gain);
  grid_add(&page->grid, CELL_NUMBER, point->error < 0 ? "?" : "+/-%.1f", point->error);
  grid_add(&page->grid, CELL_TEXT, "%s", bar);
}

void page_append_curves(Page *page) {
  static const char *const headings[] = {"speed-up", "experiments", "gain", "error"};
  Curves curves = curves_build(page->results);
  if (curves_caution(&curves))
    text_printf(page->text, "%s\n", curves_caution(&curves));
  size_t count = request_shown_count(page->results->request, curves.count);
  text_append(page->text,
              count ? "\nThe program's time that is gained by speeding one place up, best first\n"
                    : "");
  for (const Curve *curve = curves.items; curve != curves.items + count; curve++) {
    page_append_place(page, "\n", &curve->place);
    text_append(page->text, curve->has_too_few ? " (too few experiments)\n" : "\n");
    FOR_EACH_IN_ARRAY (heading, headings)
      grid_add(&page->grid, CELL_NUMBER, "%s", *heading);
    grid_add(&page->grid, CELL_TEXT, "%s", "");
    grid_end_row(&page->grid);
    FOR_EACH (point, &curve->points)
      add_point(page, point);
    grid_append(page->text, &page->grid, 0);
  }
  grid_append_rest(page->text, curves.count - count, "place");
  curves_finish(&curves);
}
