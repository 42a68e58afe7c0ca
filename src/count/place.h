// Puts the counters into one function.
#ifndef COUNT_PLACE_H
#define COUNT_PLACE_H

#include "count/access.h"
#include "count/effects.h"
#include "count/table.h"

// A call that asks for a count. In the end, it has counted `factor` times the value.
typedef struct {
  LLVMValueRef amount;
  Value value;
  uint64_t factor;
} Count;

typedef struct {
  Access *access;
  // Its `counts` map each such call to its Count.
  const Effects *effects;
  CountTable *table;
  // The functions that expect their callers to have bound the counters.
  Map called_bound;
  // The code is yet to be optimised, so calls of small functions will go.
  bool is_early;
} Placer;

// Fills in the function's Counts, and leaves their calls for the caller to erase.
void place_counters(const Placer *placer, LLVMValueRef function);

#endif
