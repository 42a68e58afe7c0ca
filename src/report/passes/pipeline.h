// Runs the passes over what has been read, and merges the outcome with all that came before.
#ifndef REPORT_PASSES_PIPELINE_H
#define REPORT_PASSES_PIPELINE_H

#include "report/passes/symbolizer.h"

// Start with only `symbols` set.
typedef struct {
  KeptSymbols *symbols;
  // One for each section that has needed it.
  VECTOR(Symbolizer *) symbolizers;
} Pipeline;

// Between two results. It runs the passes if so much is pending that memory would suffer.
void pipeline_keep_up(Pipeline *pipeline, Report *report);
// After the last result. It finishes the pipeline.
void pipeline_complete(Pipeline *pipeline, Report *report);
void pipeline_finish(Pipeline *pipeline);

#endif
