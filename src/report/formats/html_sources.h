// The source files that the page holds, with the weights of their lines.
#ifndef REPORT_FORMATS_HTML_SOURCES_H
#define REPORT_FORMATS_HTML_SOURCES_H

#include "report/formats/html_flame.h"
#include "report/passes/sources.h"

// Of the files that the page lacks, how many and the first; by their SourceState.
typedef struct {
  size_t counts[SOURCE_REFUSED + 1];
  const char *firsts[SOURCE_REFUSED + 1];
} LackingSources;

void html_write_sources(JsonWriter *json, const Results *results, const Weights *weights,
                        LackingSources *lacking);
void html_warn_of_lacking_sources(const LackingSources *lacking);

#endif
