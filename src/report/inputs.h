// Finds and reads the results that a report is asked for.
#ifndef REPORT_INPUTS_H
#define REPORT_INPUTS_H

#include "report/results.h"

// `paths` are results, stores and folders. Problems
// are fatal, and so is finding nothing.
Report report_read(const Strings *paths, const Selection *selection);

#endif
