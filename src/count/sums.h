// Works out how often each segment of a function runs, so that a count is 0 exactly if its segment
// never began. That must hold after a fault, a kill or a jump out of a signal handler, and while
// the process still runs.
//
// So nothing is derived by subtraction, nor across an instruction that can fault or be seen: each
// of those ends a segment. A count is a counter, or the sum of the ways into its segment or out of
// it.
#ifndef COUNT_SUMS_H
#define COUNT_SUMS_H

#include "count/segment.h"

// It may measure segments that are not wanted themselves.
void sums_solve(const Graph *graph, Segments *segments, CountTable *table);

#endif
