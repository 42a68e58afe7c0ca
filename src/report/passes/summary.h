// What a report says of a tool's results before any table.
#ifndef REPORT_PASSES_SUMMARY_H
#define REPORT_PASSES_SUMMARY_H

#include "report/model/results.h"

// These are sentences, for the caller to finish. The first has what is to be known, and the second
// why the results may mislead.
Strings summary_facts(const Results *results);
Strings summary_cautions(const Results *results);

#endif
