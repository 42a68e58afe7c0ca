// Finds and reads the results that a report is asked for.
#ifndef REPORT_INPUTS_H
#define REPORT_INPUTS_H

#include "report/results.h"

// `paths` are results, stores and folders. With `tool`, only that tool's results count. Problems
// are fatal, and so is finding nothing.
Report report_read(const Strings *paths, const char *tool);

#endif
