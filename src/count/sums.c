#include "count/sums.h"

typedef enum { BY_COUNTER, BY_WAYS_IN, BY_WAYS_OUT } Method;

typedef struct {
  const Graph *graph;
  Segments *segments;
  // Of each node.
  Segment **firsts, **lasts;
} Solver;

enum { IMPOSSIBLE = 2 };

// How many more segments would be wanted, for the sum of the ways in. More than one would make the
// code larger than a counter of the segment's own.
static unsigned cost_of_ways_in(const Solver *solver, const Segment *segment) {
  if (segment != solver->firsts[segment->node] || !segment->node)
    return IMPOSSIBLE;
  unsigned cost = 0;
  FOR_EACH (way, &solver->graph->items[segment->node].predecessors) {
    if (*way >= segment->node || solver->graph->items[*way].successors.count != 1 ||
        !solver->lasts[*way]->position)
      return IMPOSSIBLE;
    cost += !solver->lasts[*way]->is_wanted;
  }
  return cost;
}

static bool has_wanted_ways_out(const Solver *solver, const Segment *segment) {
  const Indices *ways = &solver->graph->items[segment->node].successors;
  if (segment->may_leave || ways->count < 2)
    return false;
  FOR_EACH (way, ways)
    if (solver->graph->items[*way].predecessors.count != 1 || !solver->firsts[*way]->is_wanted)
      return false;
  return true;
}

// The ways in are never branches, and the ways out always come from one. So no sum leads back to
// itself.
static Method choose_method(const Solver *solver, const Segment *segment) {
  unsigned cost = cost_of_ways_in(solver, segment);
  if (cost && has_wanted_ways_out(solver, segment))
    return BY_WAYS_OUT;
  if (cost >= IMPOSSIBLE)
    return BY_COUNTER;
  FOR_EACH (way, &solver->graph->items[segment->node].predecessors)
    solver->lasts[*way]->is_wanted = true;
  return BY_WAYS_IN;
}

static Value sum_of(const Indices *nodes, Segment *const *segment_of_node, CountTable *table) {
  Terms terms = {0};
  FOR_EACH (node, nodes)
    vector_push(&terms, segment_of_node[*node]->value);
  Value sum = count_table_add_sum(table, &terms);
  vector_finish(&terms);
  return sum;
}

void sums_solve(const Graph *graph, Segments *segments, CountTable *table) {
  Solver solver = {graph, segments, allocate(graph->count, sizeof(Segment *)),
                   allocate(graph->count, sizeof(Segment *))};
  FOR_EACH (segment, segments) {
    if (!solver.firsts[segment->node])
      solver.firsts[segment->node] = segment;
    solver.lasts[segment->node] = segment;
  }
  Segment *items = segments->items;
  Method *methods = allocate(segments->count, sizeof *methods);
  for (size_t i = segments->count; i-- > 0;)
    if (items[i].is_wanted)
      methods[i] = choose_method(&solver, &items[i]);
  for (size_t i = 0; i < segments->count; i++) {
    items[i].is_measured = items[i].is_wanted && methods[i] == BY_COUNTER;
    if (items[i].is_measured)
      items[i].value = count_table_add_counter(table);
    else if (methods[i] == BY_WAYS_IN)
      items[i].value = sum_of(&graph->items[items[i].node].predecessors, solver.lasts, table);
  }
  for (size_t i = segments->count; i-- > 0;)
    if (methods[i] == BY_WAYS_OUT)
      items[i].value = sum_of(&graph->items[items[i].node].successors, solver.firsts, table);
  free(methods);
  free(solver.firsts);
  free(solver.lasts);
}
