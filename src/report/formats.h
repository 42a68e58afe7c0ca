// The formats of `instrumentor report`.
#ifndef REPORT_FORMATS_H
#define REPORT_FORMATS_H

#include "report/results.h"

// Each row has a file of its name, which defines report_append_NAME.
#define REPORT_FORMATS(ROW) ROW(text) ROW(json) ROW(html) ROW(folded) ROW(lcov)

#define DECLARE_FORMAT(name) void report_append_##name(Text *text, const Report *report);
REPORT_FORMATS(DECLARE_FORMAT)

#endif
