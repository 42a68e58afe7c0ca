// Works out how often each piece of a function runs, from as few counters as its flow allows.
//
// A segment is code that always runs together: a block, up to a call that may not return. As much
// flows into a segment as out of it, so of all the segments that meet at a junction, one can be
// derived from the others. We derive those that we expect to run most.
#ifndef COUNT_FLOW_H
#define COUNT_FLOW_H

#include "count/table.h"
#include "plan/graph.h"

typedef struct {
  uint32_t node;
  // Its count is asked for.
  bool is_wanted;
  // It ends in a call that may not return, or that may return twice.
  bool may_leave;
  // These are set for a wanted segment. A measured one needs code that adds 1 to its value.
  bool is_measured;
  Value value;
} Segment;

typedef VECTOR(Segment) Segments;

// The segments cover the graph's nodes in order.
void flow_solve(const Graph *graph, Segments *segments, CountTable *table);

#endif
