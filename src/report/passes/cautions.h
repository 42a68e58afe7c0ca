// Why a tool's results may mislead. A report says so before any number.
#ifndef REPORT_PASSES_CAUTIONS_H
#define REPORT_PASSES_CAUTIONS_H

#include "report/model/results.h"

// Sentences, for the caller to finish.
Strings cautions_list(const Results *results);

#endif
