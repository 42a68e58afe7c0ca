// The formats of `instrumentor report`.
#ifndef REPORT_FORMATS_FORMATS_H
#define REPORT_FORMATS_FORMATS_H

#include "report/model/results.h"
#include "support/diagnostic.h"
#include "support/output.h"

// The first is the default. Each has a file that defines report_write_NAME.
// clang-format off
#define REPORT_FORMATS(ROW)                                                                        \
  ROW(text) ROW(json) ROW(html) ROW(csv) ROW(folded) ROW(pprof) ROW(perfetto) ROW(lcov) ROW(lcov2) \
  ROW(cobertura)
// clang-format on

#define DECLARE_FORMAT(name) void report_write_##name(Sink *sink, const Report *report);
REPORT_FORMATS(DECLARE_FORMAT)

// For a format that suits only some tools: it is fatal if none is there, and the others are warned
// of.
void report_check_suitable(const Report *report, bool (*suits)(const Results *), const char *format,
                           const char *tool);
// For coverage: it is fatal if the program had no line tables.
void report_check_has_lines(const Results *results);

#endif
