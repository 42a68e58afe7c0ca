// Keeps counts in registers for a while, where an add to memory would stand in the optimiser's way.
//
// An inner loop is cut into strips of a fixed number of trips, and adds its totals to the counters
// after each strip. So it can still be vectorised, and loses at most one strip if it never ends. A
// small function without loops adds its totals as it returns, so that its branches can become
// selects.
#ifndef COUNT_TOTALS_H
#define COUNT_TOTALS_H

#include "count/placement.h"

// Gives a `total` to the increments that are to have one.
void totals_choose(Placement *placement);
// Emits such an increment at the builder's position.
void totals_emit_increment(const Placement *placement, const Increment *increment,
                           LLVMValueRef *counters);
// Adds the totals to the counters. It changes the flow of control, so it comes last.
void totals_emit_transfers(const Placement *placement);

#endif
