// Mends paths from the stack with what the counts of call sites say. A function that ends in a tail
// call is no longer on the stack, and a library's symbols are often not the names that were called.
#ifndef REPORT_PASSES_CALL_SITES_H
#define REPORT_PASSES_CALL_SITES_H

#include "report/model/results.h"

// For the pending records. It also gives calls into libraries their categories.
void call_sites_apply(Results *results);

#endif
