// Works out how often each segment of a function runs, from as few counters as its flow allows.
//
// As much flows into a segment as out of it, so of all the segments that meet at a junction, one
// can be derived from the others. We derive those that we expect to run most. A thread that is
// stopped between two counters leaves some derived counts off by one.
#ifndef COUNT_FLOW_H
#define COUNT_FLOW_H

#include "count/segment.h"

// With `loops_may_be_cut`, nothing before a loop is derived from what comes after it.
void flow_solve(const Graph *graph, Segments *segments, CountTable *table, bool loops_may_be_cut);

#endif
