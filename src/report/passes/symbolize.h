// Turns instructions into the calls and lines that the source has.
#ifndef REPORT_PASSES_SYMBOLIZE_H
#define REPORT_PASSES_SYMBOLIZE_H

#include "report/passes/symbolizer.h"

// For the pending records.
void symbolize_records(Symbolizer *symbolizer);
void symbolize_findings(Symbolizer *symbolizer);

#endif
