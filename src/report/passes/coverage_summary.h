// The sentences that stand above coverage. See summary.h.
#ifndef REPORT_PASSES_COVERAGE_SUMMARY_H
#define REPORT_PASSES_COVERAGE_SUMMARY_H

#include "report/model/results.h"

void coverage_add_facts(Strings *facts, const Results *results);
void coverage_add_cautions(Strings *cautions, const Results *results);

#endif
