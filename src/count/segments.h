// Cuts a function into segments, and decides which of them get counters.
#ifndef COUNT_SEGMENTS_H
#define COUNT_SEGMENTS_H

#include "count/placement.h"

// Fills in the increments, the quiet ends and the function's Counts. It changes no code.
void segments_plan(Placement *placement);

#endif
