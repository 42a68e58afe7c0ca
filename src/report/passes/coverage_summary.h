// The sentences that stand above coverage. See summary.h.
#ifndef REPORT_PASSES_COVERAGE_SUMMARY_H
#define REPORT_PASSES_COVERAGE_SUMMARY_H

#include "report/model/results.h"

void coverage_add_facts(Strings *facts, const Results *results);
void coverage_add_cautions(Strings *cautions, const Results *results);
// The cautions which mean that the share of lines may be too high, so that no gate may
// pass.
void coverage_add_doubts(Strings *doubts, const Results *results);
// Whether some results rely on one that is missing, for the lines that never ran.
bool coverage_lacks_parent(const Results *results);

#endif
