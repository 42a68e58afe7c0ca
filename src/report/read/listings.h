// The lines of an object, archive, library or program that was built with a tool for coverage.
#ifndef REPORT_READ_LISTINGS_H
#define REPORT_READ_LISTINGS_H

#include "report/model/results.h"

bool file_is_binary(const char *path);
// Adds them as never run. It is fatal if the file has none.
void listings_read(Report *report, const char *path);

#endif
