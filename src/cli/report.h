// Making a report, for `report` and `run`.
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "cli/report_options.h"

// Returns the exit status. `warnings` is where diagnostics keep theirs.
int report_make(const ReportOrder *order, const Strings *paths, const Strings *warnings);

#endif
