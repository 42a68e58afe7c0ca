// Finds and reads the results that a report is asked for.
#ifndef REPORT_READ_INPUTS_H
#define REPORT_READ_INPUTS_H

#include "report/model/results.h"

// `paths` are results, stores and folders, in which the files of `passed_over` do not count.
// A damaged file is an error, after which the rest is read. Other problems are fatal, and so is
// finding nothing.
Report report_read(const Strings *paths, const Strings *passed_over, const Request *request);

#endif
