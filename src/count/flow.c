#include "count/flow.h"

// Each segment is an edge from the junction at its start to the one at its end. Everything else
// that control can do is never measured, so the junctions that it links count as one.
enum { OUTSIDE = 0 };

static uint32_t start_of(size_t segment) {
  return (uint32_t)(2 * segment + 1);
}

static uint32_t end_of(size_t segment) {
  return (uint32_t)(2 * segment + 2);
}

static uint32_t *make_sets(size_t count) {
  uint32_t *sets = allocate(count, sizeof *sets);
  for (uint32_t i = 0; i < count; i++)
    sets[i] = i;
  return sets;
}

static uint32_t find(uint32_t *sets, uint32_t member) {
  while (sets[member] != member)
    member = sets[member] = sets[sets[member]];
  return member;
}

// False if they were in one set already.
static bool unite(uint32_t *sets, uint32_t left, uint32_t right) {
  left = find(sets, left);
  right = find(sets, right);
  sets[left > right ? left : right] = left > right ? right : left;
  return left != right;
}

static uint32_t *form_junctions(const Graph *graph, const Segments *segments,
                                bool loops_may_be_cut) {
  uint32_t *junctions = make_sets(2 * segments->count + 1),
           *firsts = allocate(graph->count, sizeof *firsts);
  bool *can_leave = graph_find_ways_out(graph, NULL);
  for (size_t i = segments->count; i-- > 0;)
    firsts[segments->items[i].node] = (uint32_t)i;
  unite(junctions, OUTSIDE, start_of(0));
  for (size_t i = 0; i < segments->count; i++) {
    const Segment *segment = &segments->items[i];
    const GraphNode *node = &graph->items[segment->node];
    bool is_last = !segment->may_leave;
    if (!segment->is_wanted)
      unite(junctions, start_of(i), end_of(i));
    // A loop that has no exit is left all the same, when its thread or its process ends.
    if (segment->may_leave || (is_last && (!node->successors.count || !can_leave[segment->node])))
      unite(junctions, end_of(i), OUTSIDE);
    // A program spends its time in loops, so that is where a signal finds it.
    if (loops_may_be_cut && i == firsts[segment->node] && node->loop == (int32_t)segment->node &&
        node->outer_loop == NO_LOOP)
      unite(junctions, start_of(i), OUTSIDE);
    if (!is_last)
      unite(junctions, end_of(i), start_of(i + 1));
    for (size_t j = 0; is_last && j < node->successors.count; j++)
      unite(junctions, end_of(i), start_of(firsts[node->successors.items[j]]));
  }
  free(firsts);
  free(can_leave);
  return junctions;
}

typedef struct {
  double frequency;
  uint32_t segment;
} Candidate;

// Of two that run equally often, the earlier is measured. If the process is killed between them,
// the later then counts once too often, which is better than a running function that was never
// called.
static int compare_candidates(const void *left_item, const void *right_item) {
  const Candidate *left = left_item, *right = right_item;
  if (left->frequency != right->frequency)
    return left->frequency > right->frequency ? -1 : 1;
  return left->segment > right->segment ? -1 : 1;
}

// The derived segments form the heaviest tree that spans the junctions.
static void choose_measured(const Graph *graph, Segments *segments, uint32_t *junctions,
                            CountTable *table) {
  VECTOR(Candidate) candidates = {0};
  FOR_EACH (segment, segments)
    if (segment->is_wanted)
      vector_push(&candidates, (Candidate){graph->items[segment->node].frequency,
                                           (uint32_t)(segment - segments->items)});
  if (candidates.count)
    qsort(candidates.items, candidates.count, sizeof(Candidate), compare_candidates);
  uint32_t *trees = make_sets(2 * segments->count + 1);
  FOR_EACH (candidate, &candidates)
    segments->items[candidate->segment].is_measured =
        !unite(trees, find(junctions, start_of(candidate->segment)),
               find(junctions, end_of(candidate->segment)));
  FOR_EACH (segment, segments)
    if (segment->is_measured)
      segment->value = count_table_add_counter(table);
  vector_finish(&candidates);
  free(trees);
}

typedef struct {
  // The wanted segments that start or end here, but not both.
  Indices segments;
  uint32_t unknown_count;
} Junction;

typedef struct {
  Segments *segments;
  uint32_t *sets;
  Junction *junctions;
  bool *is_known;
  // The junctions with just one segment left to derive.
  Indices ready;
} Solver;

static void derive_at(Solver *solver, uint32_t junction, CountTable *table) {
  const Indices *meeting = &solver->junctions[junction].segments;
  uint32_t unknown = 0;
  FOR_EACH (segment, meeting)
    unknown = solver->is_known[*segment] ? unknown : *segment;
  bool unknown_arrives = find(solver->sets, end_of(unknown)) == junction;
  Terms terms = {0};
  FOR_EACH (segment, meeting) {
    Value term = solver->segments->items[*segment].value;
    term.is_negated = (find(solver->sets, end_of(*segment)) == junction) == unknown_arrives;
    if (*segment != unknown)
      vector_push(&terms, term);
  }
  solver->segments->items[unknown].value = count_table_add_sum(table, &terms);
  solver->is_known[unknown] = true;
  vector_finish(&terms);
  uint32_t other = find(solver->sets, unknown_arrives ? start_of(unknown) : end_of(unknown));
  solver->junctions[junction].unknown_count--;
  if (--solver->junctions[other].unknown_count == 1)
    vector_push(&solver->ready, other);
}

void flow_solve(const Graph *graph, Segments *segments, CountTable *table, bool loops_may_be_cut) {
  size_t count = 2 * segments->count + 1;
  Solver solver = {segments,
                   form_junctions(graph, segments, loops_may_be_cut),
                   allocate(count, sizeof(Junction)),
                   allocate(segments->count, sizeof(bool)),
                   {0}};
  choose_measured(graph, segments, solver.sets, table);
  for (uint32_t i = 0; i < segments->count; i++) {
    uint32_t ends[] = {find(solver.sets, start_of(i)), find(solver.sets, end_of(i))};
    solver.is_known[i] = segments->items[i].is_measured;
    for (size_t j = 0; ends[0] != ends[1] && j < COUNT_OF(ends); j++) {
      vector_push(&solver.junctions[ends[j]].segments, i);
      solver.junctions[ends[j]].unknown_count += !solver.is_known[i];
    }
  }
  for (uint32_t i = 0; i < count; i++)
    if (solver.junctions[i].unknown_count == 1)
      vector_push(&solver.ready, i);
  // The outside is never solved for: it has the most terms, and takes up what a killed thread
  // leaves open.
  while (solver.ready.count) {
    uint32_t junction = solver.ready.items[--solver.ready.count];
    if (junction != OUTSIDE)
      derive_at(&solver, junction, table);
  }
  for (size_t i = 0; i < count; i++)
    vector_finish(&solver.junctions[i].segments);
  vector_finish(&solver.ready);
  free(solver.junctions);
  free(solver.is_known);
  free(solver.sets);
}
