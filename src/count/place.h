// Puts the counters into one function.
#ifndef COUNT_PLACE_H
#define COUNT_PLACE_H

#include "count/placement.h"

// Fills in the Counts of the function's reachable code, and leaves their calls for the caller to
// erase.
void place_counters(const Placer *placer, LLVMValueRef function);

#endif
