// The source files that a page may hold. A result can name any file, and a page is made to be
// shared.
#ifndef REPORT_FORMATS_SOURCES_H
#define REPORT_FORMATS_SOURCES_H

#include "report/model/request.h"

typedef enum { SOURCE_READ, SOURCE_MISSING, SOURCE_REFUSED } SourceState;

SourceState source_read(const Request *request, const char *path, Text *contents);

#endif
