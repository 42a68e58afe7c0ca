// Coverage for a person at a terminal: the files, and then what never ran, or what has changed.
#ifndef REPORT_FORMATS_TEXT_COVERAGE_H
#define REPORT_FORMATS_TEXT_COVERAGE_H

#include "report/passes/names.h"

// A width of 0 is any.
void text_append_coverage(Text *text, const Results *results, Names *names, size_t width);

#endif
