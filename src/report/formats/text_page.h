// What the parts of the text format share.
#ifndef REPORT_FORMATS_TEXT_PAGE_H
#define REPORT_FORMATS_TEXT_PAGE_H

#include "report/formats/grid.h"
#include "report/passes/names.h"

typedef struct {
  Text *text;
  const Results *results;
  const Layout *layout;
  Names names;
  Grid grid;
  size_t width;
  bool has_marked_calls, has_marked_changes;
} Page;

// A cell with a percentage, or its heading.
void page_add_share(Page *page, bool is_heading, uint64_t part, uint64_t whole);
// Such as "main, app.c:4", after `lead`.
void page_append_place(Page *page, const char *lead, const Location *place);

// The sections.
void page_append_tables(Page *page);
void page_append_own_tables(const Page *page);
void page_append_tree(Page *page);
void page_append_findings(Page *page);
void page_append_holders(Page *page);
void page_append_traffic(Page *page);
void page_append_curves(Page *page);
// It comes before those of the tools, and may be empty.
void text_append_overview(Text *text, const Report *report, size_t width);

#endif
