// What a report says of a tool's results before any table.
#ifndef REPORT_PASSES_SUMMARY_H
#define REPORT_PASSES_SUMMARY_H

#include "report/model/results.h"

// Sentences, for the caller to finish.
Strings summary_facts(const Results *results);

#endif
