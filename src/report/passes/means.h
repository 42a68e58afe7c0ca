// Turns the sums of several runs into the values of one.
#ifndef REPORT_PASSES_MEANS_H
#define REPORT_PASSES_MEANS_H

#include "report/model/results.h"

// For results that are repeats, or have a base. Both sides get means, or else neither.
void means_apply(Results *results, Results *base);
// Whether a sum of this metric is divided. A peak is one run's already.
bool metric_is_averaged(const Layout *layout, unsigned metric);
// How many runs the values of the results are still the sum of: 1 for means, and 0 if it is not
// known.
uint64_t means_summed_runs(const Results *results);

#endif
