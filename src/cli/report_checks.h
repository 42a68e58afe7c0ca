// Whether a report has what was asked of it, and passes its gates.
#ifndef CLI_REPORT_CHECKS_H
#define CLI_REPORT_CHECKS_H

#include "cli/report_options.h"

// An option that suits none of the results is fatal.
void report_check_options(const Report *report, const ReportOrder *order);
// Each gate that fails gives an error.
bool report_passes_gates(const Report *report, const ReportOrder *order);

#endif
