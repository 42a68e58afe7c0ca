// A function's loops as the loop hooks see them: where each is entered and left, and where its body
// begins.
#ifndef PLAN_LOOPS_H
#define PLAN_LOOPS_H

#include "plan/graph.h"
#include "plan/marks.h"

// It stays valid when the edge is split.
typedef struct {
  LLVMValueRef terminator;
  unsigned successor;
} Edge;

typedef VECTOR(Edge) Edges;

typedef struct {
  LLVMBasicBlockRef header;
  // 1 is outermost.
  unsigned depth;
  Edges entries, exits;
  // It has a call that returns twice, such as setjmp or vfork.
  bool can_be_resumed;
  // From the test at the top into the body. With no terminator, the body begins with the header.
  Edge to_body;
  // Where the statement starts in the source, or null.
  LLVMMetadataRef place;
  // Why it can have no hooks, or null.
  const char *obstacle;
} Loop;

// Each loop comes before those inside it.
typedef struct {
  Loop *items;
  size_t count;
  // The cycles that can be entered at several blocks, and so are no loops.
  size_t irreducible_count;
} Loops;

// They are the loops that it had before an earlier rewrite added code with that mark.
Loops loops_find(LLVMValueRef function, Mark earlier_code);
void loops_finish(Loops *loops);

#endif
