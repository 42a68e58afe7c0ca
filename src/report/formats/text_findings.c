// Findings, and the holders of locks: the sections that list call paths.
#include "report/formats/text_page.h"

#include <inttypes.h>

static bool is_same_line(const Location *left, const Location *right) {
  return left->function == right->function && left->line == right->line;
}

// The path may start with the place again.
static void append_callers(Page *page, const char *lead, const Location *place,
                           const Locations *path) {
  FOR_EACH (call, path)
    if (!is_same_line(call, place) || call != path->items)
      page_append_place(page, lead, call);
}

static void append_note(Page *page, const Mention *note) {
  text_append(page->text, "\n    ");
  text_append_name(page->text, note->place.label, "");
  const Location *place =
      *note->place.function || !note->path.count ? &note->place : note->path.items;
  if (*place->function)
    page_append_place(page, "\n      at ", place);
  append_callers(page, "\n      in ", place, &note->path);
}

void page_append_findings(Page *page) {
  if (page->results->findings.count)
    text_printf(page->text, "\nFindings%s\n",
                page->results->request->focuses.count ? ", also those outside the focus" : "");
  size_t count = page->results->findings.count,
         shown = request_shown_count(page->results->request, count);
  for (Finding *const *finding = page->results->findings.items;
       finding != page->results->findings.items + shown; finding++) {
    text_append(page->text, "  ");
    text_append_name(page->text, (*finding)->place.label, "");
    text_append(page->text, " (");
    bool is_of_blocks = (*finding)->kind == FINDING_OF_BLOCKS;
    if (is_of_blocks)
      text_printf(page->text, "%" PRIu64 " bytes in ", (*finding)->amount);
    text_printf(page->text, "%" PRIu64 " %s%s)", (*finding)->count, is_of_blocks ? "block" : "time",
                (*finding)->count == 1 ? "" : "s");
    page_append_place(page, "\n    at ", &(*finding)->place);
    if (!is_of_blocks && (*finding)->count > 1 && (*finding)->path.count > 1)
      text_append(page->text, "; the first time:");
    append_callers(page, "\n    in ", &(*finding)->place, &(*finding)->path);
    FOR_EACH (note, &(*finding)->notes)
      append_note(page, note);
    text_append(page->text, "\n");
  }
  grid_append_rest(page->text, count - shown, "finding");
}

void page_append_holders(Page *page) {
  const Findings *holders = &page->results->holders;
  if (!holders->count)
    return;
  text_append(page->text, "\nLocks that others waited for\n");
  size_t shown = request_shown_count(page->results->request, holders->count);
  for (Finding *const *holder = holders->items; holder != holders->items + shown; holder++) {
    text_printf(page->text, "  %.3f ms of waiting", (double)(*holder)->amount / 1e6);
    if (*(*holder)->place.function)
      page_append_place(page, "\n    taken at ", &(*holder)->place);
    FOR_EACH (call, &(*holder)->path)
      page_append_place(page, call == (*holder)->path.items ? "\n    released at " : "\n    in ",
                        call);
    text_append(page->text, "\n");
  }
  grid_append_rest(page->text, holders->count - shown, "holder");
  text_append(page->text,
              "  (not the locks of uninstrumented code, or waits for a condition variable)\n");
}
