// A segment is code that always runs together: a block, up to where control may leave it.
#ifndef COUNT_SEGMENT_H
#define COUNT_SEGMENT_H

#include "count/table.h"
#include "plan/graph.h"

typedef struct {
  uint32_t node;
  // Its counter would go before this instruction. Null if it has no place for one.
  LLVMValueRef position;
  // Its count is asked for.
  bool is_wanted;
  // It ends in an instruction that may not come back, or that may come back twice. Another segment
  // of the same block follows, if only an empty one.
  bool may_leave;
  // These are set for a wanted segment. A measured one needs code that adds 1 to its value.
  bool is_measured;
  Value value;
} Segment;

// They cover a graph's nodes in order.
typedef VECTOR(Segment) Segments;

#endif
