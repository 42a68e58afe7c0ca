// Puts the counters into a module's functions.
#ifndef COUNT_PLACE_H
#define COUNT_PLACE_H

#include "count/placement.h"

// The instructions that need the counters, and the functions that hold them. A zeroed one is empty.
typedef struct {
  Map counts, by_function;
  Values functions;
} Counting;

// `count` is null for a store that stands for an add.
void counting_add(Counting *counting, LLVMValueRef instruction, Count *count);
void counting_finish(Counting *counting);

// Fills in the Counts of reachable code, and leaves their calls for the caller to erase.
void place_all(Placer *placer, const Counting *counting);

#endif
