// A function's reachable blocks as a graph of numbers, with its loops.
#ifndef PLAN_GRAPH_H
#define PLAN_GRAPH_H

#include "ir/llvm.h"
#include "support/map.h"

typedef VECTOR(uint32_t) Indices;

enum { NO_LOOP = -1 };

// Blocks are numbered in reverse post-order. A loop goes by the number of its header.
typedef struct {
  LLVMBasicBlockRef block;
  // With one entry for each edge.
  Indices successors, predecessors;
  // The innermost loop that it is in; for a header, its own. And for a header, the loop around
  // that.
  int32_t loop, outer_loop;
  bool has_inner_loop;
  // A guess at how often it runs for each call of the function.
  double frequency;
} GraphNode;

typedef struct {
  GraphNode *items;
  size_t count;
  Map numbers;
} Graph;

// A cycle that can be entered at two blocks is not a loop.
Graph graph_of(LLVMValueRef function);
// `skipped` maps the blocks to leave out to the block that each leads to.
Graph graph_without(LLVMValueRef function, const Map *skipped);
// Null if the block is unreachable.
GraphNode *graph_find(const Graph *graph, LLVMBasicBlockRef block);
bool graph_loop_contains(const Graph *graph, int32_t loop, uint32_t node);
// For each node, whether some path from it leaves the function, through a block that `counts`
// unless that is null. The caller frees it.
bool *graph_find_ways_out(const Graph *graph, bool (*counts)(LLVMBasicBlockRef last));
void graph_finish(Graph *graph);

#endif
