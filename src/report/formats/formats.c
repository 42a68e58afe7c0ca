#include "report/formats/formats.h"

void report_check_suitable(const Report *report, bool (*suits)(const Results *), const char *format,
                           const char *tool) {
  bool has_any = false;
  FOR_EACH (results, report)
    has_any |= suits(*results);
  if (!has_any)
    fatal("the %s format is for results of %s, and these are of %s\nChoose another --format.",
          format, tool, report->items[0]->tool);
  FOR_EACH (results, report)
    if (!suits(*results))
      diagnose(SEVERITY_WARNING, "the results of %s are left out, since the %s format is for %s",
               (*results)->tool, format, tool);
}

void report_check_has_lines(const Results *results) {
  if (results_are_all_excluded(results))
    fatal(ALL_EXCLUDED);
  if (!results->sources.count)
    fatal("the results have no source lines\nCompile the program with -g.");
}
