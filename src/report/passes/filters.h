// The passes that an option of `report` asks for. Each is for the pending records.
#ifndef REPORT_PASSES_FILTERS_H
#define REPORT_PASSES_FILTERS_H

#include "report/model/results.h"

// Inlined code counts as the function that holds it.
void filter_inlines(Results *results);
// Keeps the paths through a function that matches.
void filter_focus(Results *results);

#endif
