// What is at an address of an executable or library, as llvm-symbolizer reads it from the file.
#ifndef REPORT_PASSES_SYMBOLIZER_H
#define REPORT_PASSES_SYMBOLIZER_H

#include "report/model/results.h"
#include "report/passes/kept_symbols.h"

// Its texts are the results' own, and those that are not known are empty.
typedef struct {
  const char *function;
  // Where the function is defined.
  const char *file;
  uint32_t line;
  // What it is running: the instruction, or the call of the next frame.
  const char *at_file;
  uint32_t at_line;
} SourceFrame;

typedef struct {
  const Mapping *mapping;
  uint64_t address;
  // The function that holds the address, and then those inlined there. There is at least one.
  VECTOR(SourceFrame) frames;
  // The instruction is one of a hook that follows calls.
  bool is_in_hook;
} Code;

typedef struct {
  Results *results;
  KeptSymbols *kept;
  Pool codes;
  // The codes before this position have their frames.
  size_t resolved_count;
  // From mappings to their ObjectStates.
  Map states;
  // From mappings to the files that are what has run, as texts of the results.
  Map files;
} Symbolizer;

// Each says more than the one before.
typedef enum { OBJECT_UNCHECKED, OBJECT_LOST, OBJECT_WITHOUT_LINES, OBJECT_WITH_LINES } ObjectState;

Symbolizer symbolizer_create(Results *results, KeptSymbols *kept);
// A new one has no frames until symbolizer_resolve has run.
const Code *symbolizer_code(Symbolizer *symbolizer, const Location *instruction);
// Warns of each file that cannot be found as it ran.
void symbolizer_resolve(Symbolizer *symbolizer);
ObjectState symbolizer_state(const Symbolizer *symbolizer, const Mapping *mapping);
void symbolizer_finish(Symbolizer *symbolizer);

#endif
