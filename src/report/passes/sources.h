// The source files that a report may read. A result can name any file, and a page is made to be
// shared.
#ifndef REPORT_PASSES_SOURCES_H
#define REPORT_PASSES_SOURCES_H

#include "report/model/request.h"

typedef enum { SOURCE_READ, SOURCE_MISSING, SOURCE_REFUSED } SourceState;

bool path_is_named_as_source(const char *path);
SourceState source_read(const Request *request, const char *path, Text *contents);

#endif
