// Names the frames of a finding while the program runs, with llvm-symbolizer.
#ifndef RT_SERVICES_SYMBOLIZER_H
#define RT_SERVICES_SYMBOLIZER_H

#include "services/stacks.h"

// A function, at the line that it is running. What is not known is "" or 0.
typedef struct {
  const char *function, *file;
  uint32_t line;
} SourceLine;

// llvm-symbolizer's answers for the steps that have a mapping, in their order; for the caller to
// free. Null if it cannot or must not run. `usual_path` is where the rewriter has it. It needs the
// lock.
char *symbolizer_run(Process *process, const char *usual_path, const Step *steps, size_t count);
// Takes the next frame of the answer at the cursor, innermost first. False at that answer's end.
bool symbolizer_next(char **cursor, SourceLine *frame);

#endif
