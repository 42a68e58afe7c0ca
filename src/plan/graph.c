#include "plan/graph.h"

#include "ir/cfg.h"

GraphNode *graph_find(const Graph *graph, LLVMBasicBlockRef block) {
  return map_get(&graph->numbers, block);
}

// The node itself, or the header of the outermost loop found so far that holds it.
static uint32_t representative(uint32_t *merged, uint32_t node) {
  while (merged[node] != node)
    node = merged[node] = merged[merged[node]];
  return node;
}

// Walks back from the edges that return to `header`. False if that gets past it, to the entry.
static bool collect_loop(const Graph *graph, uint32_t header, uint32_t *merged, uint32_t *seen_for,
                         Indices *body) {
  Indices pending = {0};
  FOR_EACH (latch, &graph->items[header].predecessors)
    if (*latch >= header)
      vector_push(&pending, *latch);
  bool is_loop = pending.count;
  while (pending.count && is_loop) {
    uint32_t node = representative(merged, pending.items[--pending.count]);
    is_loop = node >= header;
    if (node == header || seen_for[node] == header + 1)
      continue;
    seen_for[node] = header + 1;
    vector_push(body, node);
    FOR_EACH (predecessor, &graph->items[node].predecessors)
      vector_push(&pending, *predecessor);
  }
  vector_finish(&pending);
  return is_loop;
}

// Inner loops come first, and then count as one node, so that no block is walked twice.
static void find_loops(Graph *graph) {
  uint32_t *merged = allocate(graph->count, sizeof *merged),
           *seen_for = allocate(graph->count, sizeof *seen_for);
  for (uint32_t i = 0; i < graph->count; i++)
    merged[i] = i;
  Indices body = {0};
  for (uint32_t header = (uint32_t)graph->count; header-- > 0; body.count = 0) {
    if (!collect_loop(graph, header, merged, seen_for, &body))
      continue;
    graph->items[header].loop = (int32_t)header;
    FOR_EACH (member, &body) {
      GraphNode *node = &graph->items[*member];
      graph->items[header].has_inner_loop |= node->loop != NO_LOOP;
      *(node->loop == NO_LOOP ? &node->loop : &node->outer_loop) = (int32_t)header;
      merged[*member] = header;
    }
  }
  vector_finish(&body);
  free(merged);
  free(seen_for);
}

bool graph_loop_contains(const Graph *graph, int32_t loop, uint32_t node) {
  int32_t around = graph->items[node].loop;
  while (around > loop)
    around = graph->items[around].outer_loop;
  return around == loop;
}

// How likely an edge is, against the others from its block.
static double likelihood(const Graph *graph, const GraphNode *from, uint32_t to) {
  const double rare = 1e-3, leaves_loop = 1.0 / 8;
  LLVMBasicBlockRef block = graph->items[to].block;
  if (LLVMIsAUnreachableInst(LLVMGetBasicBlockTerminator(block)) ||
      LLVMIsALandingPadInst(LLVMGetFirstInstruction(block)))
    return rare;
  return from->loop != NO_LOOP && !graph_loop_contains(graph, from->loop, to) ? leaves_loop : 1;
}

static void guess_frequencies(Graph *graph) {
  const double trips = 8, most = 1e30;
  graph->items[0].frequency = 1;
  for (uint32_t i = 0; i < graph->count; i++) {
    GraphNode *node = &graph->items[i];
    if (node->loop == (int32_t)i && node->frequency < most)
      node->frequency *= trips;
    double total = 0;
    FOR_EACH (successor, &node->successors)
      total += likelihood(graph, node, *successor);
    FOR_EACH (successor, &node->successors)
      if (*successor > i)
        graph->items[*successor].frequency +=
            node->frequency * likelihood(graph, node, *successor) / total;
  }
}

Graph graph_of(LLVMValueRef function) {
  return graph_without(function, &(Map){0});
}

Graph graph_without(LLVMValueRef function, const Map *skipped) {
  Blocks order = cfg_reverse_post_order(function);
  Graph graph = {allocate(order.count, sizeof(GraphNode)), 0, {0}};
  FOR_EACH (block, &order) {
    if (map_get(skipped, *block))
      continue;
    graph.items[graph.count] = (GraphNode){.block = *block, .loop = NO_LOOP, .outer_loop = NO_LOOP};
    map_put(&graph.numbers, *block, &graph.items[graph.count++]);
  }
  for (GraphNode *node = graph.items; node != graph.items + graph.count; node++) {
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(node->block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
      LLVMBasicBlockRef next = LLVMGetSuccessor(terminator, i), beyond = map_get(skipped, next);
      GraphNode *successor = graph_find(&graph, beyond ? beyond : next);
      vector_push(&node->successors, (uint32_t)(successor - graph.items));
      vector_push(&successor->predecessors, (uint32_t)(node - graph.items));
    }
  }
  vector_finish(&order);
  find_loops(&graph);
  guess_frequencies(&graph);
  return graph;
}

bool *graph_find_ways_out(const Graph *graph, bool (*counts)(LLVMBasicBlockRef last)) {
  bool *can_leave = allocate(graph->count, sizeof *can_leave);
  Indices pending = {0};
  for (uint32_t i = 0; i < graph->count; i++)
    if (!graph->items[i].successors.count && (!counts || counts(graph->items[i].block)))
      vector_push(&pending, i);
  while (pending.count) {
    uint32_t node = pending.items[--pending.count];
    if (!can_leave[node])
      FOR_EACH (predecessor, &graph->items[node].predecessors)
        vector_push(&pending, *predecessor);
    can_leave[node] = true;
  }
  vector_finish(&pending);
  return can_leave;
}

void graph_finish(Graph *graph) {
  FOR_EACH (node, graph) {
    vector_finish(&node->successors);
    vector_finish(&node->predecessors);
  }
  free(graph->items);
  map_finish(&graph->numbers);
}
