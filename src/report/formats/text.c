// A report for a person at a terminal.
#include "report/formats/formats.h"

#include "report/formats/text_coverage.h"
#include "report/formats/text_page.h"
#include "report/passes/cautions.h"
#include "report/passes/summary.h"

#include <inttypes.h>
#include <sys/ioctl.h>

static size_t page_width(const Sink *sink, const Request *request) {
  enum { USUAL_WIDTH = 160 };
  struct winsize window = {0};
  if (request->has_full_names)
    return 0;
  return ioctl(sink->descriptor, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col
                                                                            : USUAL_WIDTH;
}

static void append_summary(Page *page) {
  const Results *results = page->results;
  text_append_name(page->text, results->tool, "");
  text_printf(page->text, " of %" PRIu64 " process%s", results->process_count,
              results->process_count == 1 ? "" : "es");
  if (results->base)
    text_printf(page->text, ", against %" PRIu64 " before", results->base->process_count);
  Strings lists[] = {cautions_list(results), summary_facts(results)};
  if (*page->names.root)
    vector_push(&lists[1], string_format("Paths are relative to %s", page->names.root));
  FOR_EACH_IN_ARRAY (sentences, lists) {
    FOR_EACH (sentence, sentences) {
      text_append(page->text, "\n");
      text_append_name(page->text, *sentence, "");
    }
    strings_finish(sentences);
  }
  text_append(page->text, "\n");
}

static void append_results(Page *page) {
  const Request *request = page->results->request;
  append_summary(page);
  page_append_findings(page);
  if (page->layout->has_experiments) {
    page_append_curves(page);
  } else if (request->shows_tree && layout_weight_metric(page->layout)) {
    page_append_tree(page);
  } else if (results_are_of_coverage(page->results) && !request->metric && !request->division) {
    text_append_coverage(page->text, page->results, &page->names, page->width);
  } else {
    page_append_tables(page);
    page_append_traffic(page);
    page_append_holders(page);
  }
  page_append_own_tables(page);
}

void report_write_text(Sink *sink, const Report *report) {
  text_append_overview(&sink->text, report, page_width(sink, report->request));
  FOR_EACH (results, report) {
    StringMap strings = {0};
    Page page = {&sink->text, *results, &(*results)->layout, names_of(*results, &strings),
                 .width = page_width(sink, report->request)};
    text_append(&sink->text, results == report->items ? "" : "\n");
    append_results(&page);
    names_finish(&page.names);
    string_map_finish(&strings);
  }
}
