// The source files that the page holds, with the weights of their lines.
#ifndef REPORT_FORMATS_HTML_SOURCES_H
#define REPORT_FORMATS_HTML_SOURCES_H

#include "report/formats/html_flame.h"
#include "report/passes/sources.h"

// Start with only the date of the results set.
typedef struct {
  time_t date;
  // Of the files that were written after that, how many and the first.
  size_t later_count;
  const char *first_later;
  // The same for those that the page lacks, by their SourceState.
  size_t counts[SOURCE_REFUSED + 1];
  const char *firsts[SOURCE_REFUSED + 1];
} SourceTroubles;

void html_write_sources(JsonWriter *json, const Results *results, const Weights *weights,
                        SourceTroubles *troubles);
void html_warn_of_sources(const SourceTroubles *troubles);

#endif
