// Which rank has sent how much to which.
#include "report/formats/text_page.h"

#include <inttypes.h>

static void add_peer(Page *page, int32_t peer) {
  if (peer < 0)
    grid_add(&page->grid, CELL_NUMBER, "%s", peer_name(peer));
  else
    grid_add(&page->grid, CELL_NUMBER, "%" PRId32, peer);
}

void page_append_traffic(Page *page) {
  static const char *const headings[] = {"share", "bytes", "messages", "from", "to"};
  if (!page->results->traffic.count)
    return;
  TrafficList list = traffic_list(&page->results->traffic);
  uint64_t whole = 0;
  FOR_EACH (traffic, &list)
    whole += traffic->bytes;
  FOR_EACH_IN_ARRAY (heading, headings)
    grid_add(&page->grid, CELL_NUMBER, "%s", *heading);
  grid_end_row(&page->grid);
  size_t shown = request_shown_count(page->results->request, list.count);
  for (size_t i = 0; i < shown; i++) {
    page_add_share(page, false, list.items[i].bytes, whole);
    grid_add(&page->grid, CELL_NUMBER, "%" PRIu64, list.items[i].bytes);
    grid_add(&page->grid, CELL_NUMBER, "%" PRIu64, list.items[i].count);
    add_peer(page, list.items[i].from);
    add_peer(page, list.items[i].to);
    grid_end_row(&page->grid);
  }
  text_append(page->text, "\nMessages between ranks\n");
  grid_append(page->text, &page->grid, page->width);
  grid_append_rest(page->text, list.count - shown, "row");
  text_append(page->text,
              "  Not counted: calls through a pointer, and those of uninstrumented code.\n");
  vector_finish(&list);
}
