// Shortens paths to the user's own code. Of a run of foreign calls, only the first stays, and the
// first that enters a library. What happened in them is charged to the line that led there.
#ifndef REPORT_PASSES_OWN_CODE_H
#define REPORT_PASSES_OWN_CODE_H

#include "report/model/results.h"

// For the pending records. Sites in files that are not wanted are left out.
void own_code_apply(Results *results);

#endif
