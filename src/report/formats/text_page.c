#include "report/formats/text_page.h"

void page_add_share(Page *page, bool is_heading, uint64_t part, uint64_t whole) {
  if (is_heading)
    grid_add(&page->grid, CELL_NUMBER, "share");
  else
    grid_add(&page->grid, CELL_NUMBER, "%.1f%%", whole ? 100 * (double)part / (double)whole : 0);
}

void page_append_place(Page *page, const char *lead, const Location *place) {
  text_append(page->text, lead);
  text_append_name(page->text, names_function(&page->names, place), "");
  text_append(page->text, *place->file ? ", " : "");
  text_append_name(page->text, names_path(&page->names, place->file), "");
  if (place->line)
    text_printf(page->text, ":%u", place->line);
}
