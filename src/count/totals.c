#include "count/totals.h"

#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/instructions.h"

// A loop with several exits must end in a scalar trip, and one may be peeled off its start. With
// two more than a power of two, all the rest are vectors.
enum { TRIPS_IN_STRIP = (1 << 14) + 2 };

typedef struct {
  unsigned increment_count, exit_count;
  // Some trips skip some of its blocks.
  bool has_choice;
  // Only the edges of a plain branch can be split.
  bool has_odd_edge;
} LoopShape;

static LLVMValueRef terminator_of(const Placement *placement, uint32_t node) {
  return LLVMGetBasicBlockTerminator(placement->graph.items[node].block);
}

static LoopShape *measure_loops(const Placement *placement) {
  const Graph *graph = &placement->graph;
  LoopShape *shapes = allocate(graph->count, sizeof *shapes);
  FOR_EACH (increment, &placement->increments)
    if (graph->items[increment->node].loop != NO_LOOP)
      shapes[graph->items[increment->node].loop].increment_count++;
  for (uint32_t i = 0; i < graph->count; i++) {
    const GraphNode *node = &graph->items[i];
    bool is_branch = LLVMIsABranchInst(terminator_of(placement, i));
    unsigned ways_within = 0;
    FOR_EACH (successor, &node->successors) {
      shapes[*successor].has_odd_edge |= !is_branch;
      ways_within += graph->items[*successor].loop == node->loop;
    }
    if (node->loop == NO_LOOP)
      continue;
    LoopShape *shape = &shapes[node->loop];
    shape->exit_count += node->successors.count - ways_within;
    shape->has_choice |= ways_within > 1;
    shape->has_odd_edge |= !is_branch && ways_within < node->successors.count;
  }
  return shapes;
}

// A loop that waits, or calls what may not return, could hold its totals back for ever. A strict
// count goes to memory on the first trip, which must therefore pass every increment.
static bool loop_keeps_totals(const Placement *placement, uint32_t loop, const LoopShape *shape) {
  enum { MOST_TOTALS = 4, MOST_ADDS_AT_EXITS = 8 };
  const Placer *placer = placement->placer;
  const GraphNode *header = &placement->graph.items[loop];
  const Notes *notes = &placement->notes[loop];
  Effect worst = placer->is_early && !placer->is_strict ? EFFECT_RETURNS : EFFECT_NONE;
  return header->predecessors.count == 2 && !header->has_inner_loop && !shape->has_odd_edge &&
         !notes->may_wait && notes->loop_effect <= worst &&
         !(placer->is_strict && shape->has_choice) && shape->exit_count &&
         shape->increment_count <= MOST_TOTALS &&
         shape->increment_count * shape->exit_count <= MOST_ADDS_AT_EXITS;
}

static bool waits_for_return(const Placement *placement, const Increment *increment) {
  return placement->placer->is_early && !placement->is_busy && placement->graph.count > 1 &&
         (!placement->placer->is_strict || increment->has_quiet_end);
}

static LLVMValueRef marked(const Placement *placement, LLVMValueRef instruction) {
  mark_instruction(placement->access->mark, instruction);
  return instruction;
}

static LLVMValueRef load(const Placement *placement, LLVMValueRef slot) {
  Access *access = placement->access;
  return marked(placement, LLVMBuildLoad2(access->builder, access->i64, slot, ""));
}

static void clear(const Placement *placement, LLVMValueRef slot) {
  Access *access = placement->access;
  marked(placement, LLVMBuildStore(access->builder, LLVMConstNull(access->i64), slot));
}

// Returns the sum.
static LLVMValueRef add_to(const Placement *placement, LLVMValueRef slot, LLVMValueRef amount) {
  LLVMBuilderRef builder = placement->access->builder;
  LLVMValueRef sum = marked(placement, LLVMBuildAdd(builder, load(placement, slot), amount, ""));
  marked(placement, LLVMBuildStore(builder, sum, slot));
  return sum;
}

// The clean-up turns the slot into a register.
static LLVMValueRef add_slot(const Placement *placement) {
  Access *access = placement->access;
  builder_go_before(access->builder,
                    LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(placement->function)));
  LLVMValueRef slot =
      marked(placement, LLVMBuildAlloca(access->builder, access->i64, "instrumentor.total"));
  clear(placement, slot);
  return slot;
}

void totals_choose(Placement *placement) {
  enum { MOST_AT_RETURN = 3, MOST_STRICT_AT_RETURN = 6 };
  if (attribute_is_set(placement->function, ON_FUNCTION, "optnone"))
    return;
  unsigned waiting = 0;
  FOR_EACH (increment, &placement->increments)
    waiting += waits_for_return(placement, increment);
  bool are_few = waiting <= (placement->placer->is_strict ? MOST_STRICT_AT_RETURN : MOST_AT_RETURN);
  LoopShape *shapes = measure_loops(placement);
  FOR_EACH (increment, &placement->increments) {
    int32_t loop = placement->graph.items[increment->node].loop;
    if (loop == NO_LOOP ? !are_few || !waits_for_return(placement, increment)
                        : !loop_keeps_totals(placement, (uint32_t)loop, &shapes[loop]))
      continue;
    increment->total = add_slot(placement);
    if (loop != NO_LOOP && !placement->notes[loop].trips)
      placement->notes[loop].trips = add_slot(placement);
  }
  free(shapes);
}

void totals_emit_increment(const Placement *placement, const Increment *increment,
                           LLVMValueRef *counters) {
  Access *access = placement->access;
  int32_t loop = placement->graph.items[increment->node].loop;
  LLVMValueRef amount = increment->amount;
  // On a strip's first trip, a strict count goes to memory. The optimiser peels that trip off, and
  // is left with a loop that only adds in registers.
  if (loop != NO_LOOP && placement->placer->is_strict) {
    LLVMValueRef is_first =
        marked(placement,
               LLVMBuildIsNull(access->builder, load(placement, placement->notes[loop].trips), ""));
    *counters = *counters ? *counters : access_reload(access);
    access_add_if(access, is_first, *counters, increment->counter, amount);
    amount = marked(placement, LLVMBuildSelect(access->builder, is_first,
                                               LLVMConstNull(access->i64), amount, ""));
  }
  add_to(placement, increment->total, amount);
}

// Emits what follows the block `from`, for the totals of its loop or else of the function.
static void transfer(const Placement *placement, uint32_t from, const Indices *increments) {
  LLVMValueRef counters = placement->notes[from].counters;
  counters = counters ? counters : access_reload(placement->access);
  FOR_EACH (index, increments) {
    const Increment *increment = &placement->increments.items[*index];
    access_add(placement->access, counters, increment->counter, load(placement, increment->total));
  }
}

static LLVMBasicBlockRef split_edge(const Placement *placement, uint32_t from, uint32_t to) {
  unsigned successor = placement->graph.items[from].successors.items[0] != to;
  LLVMBasicBlockRef block =
      cfg_split_edge(placement->access->builder, terminator_of(placement, from), successor);
  mark_edge(placement->access->mark, block);
  return block;
}

// Each PHI of the header starts a strip with the value that the last strip has left.
static void carry_values_over(const Placement *placement, LLVMBasicBlockRef header,
                              LLVMBasicBlockRef strip_start, LLVMBasicBlockRef ways_in[2]) {
  LLVMBuilderRef builder = placement->access->builder;
  LLVMPositionBuilderBeforeInstrAndDbgRecords(builder, LLVMGetFirstInstruction(strip_start));
  for (LLVMValueRef phi = LLVMGetFirstInstruction(header); LLVMIsAPHINode(phi);
       phi = LLVMGetNextInstruction(phi)) {
    unsigned entry = LLVMGetIncomingBlock(phi, 0) != strip_start;
    LLVMValueRef values[] = {LLVMGetIncomingValue(phi, entry), LLVMGetIncomingValue(phi, !entry)};
    LLVMValueRef carried = marked(placement, LLVMBuildPhi(builder, LLVMTypeOf(phi), ""));
    LLVMAddIncoming(carried, values, ways_in, 2);
    LLVMSetOperand(phi, entry, carried);
  }
}

// Puts a loop around the loop. The inner one ends after a strip, and the outer one starts the next.
static void cut_into_strips(const Placement *placement, uint32_t loop, const Indices *increments) {
  Access *access = placement->access;
  LLVMBuilderRef builder = access->builder;
  const GraphNode *header = &placement->graph.items[loop];
  uint32_t entry = header->predecessors.items[0], latch = header->predecessors.items[1];
  LLVMValueRef trips = placement->notes[loop].trips;
  LLVMBasicBlockRef start = split_edge(placement, entry, loop),
                    test = split_edge(placement, latch, loop),
                    end = LLVMInsertBasicBlockInContext(ir_context_of(trips), test, "");
  LLVMMoveBasicBlockAfter(end, test);
  carry_values_over(placement, header->block, start,
                    (LLVMBasicBlockRef[]){placement->graph.items[entry].block, end});

  builder_go_before(builder, LLVMGetBasicBlockTerminator(start));
  clear(placement, trips);
  FOR_EACH (index, increments)
    clear(placement, placement->increments.items[*index].total);

  LLVMValueRef jump = LLVMGetBasicBlockTerminator(test);
  builder_go_before(builder, jump);
  LLVMValueRef goes_on =
      marked(placement, LLVMBuildICmp(builder, LLVMIntNE,
                                      add_to(placement, trips, LLVMConstInt(access->i64, 1, false)),
                                      LLVMConstInt(access->i64, TRIPS_IN_STRIP, false), ""));
  LLVMValueRef branch = marked(placement, LLVMBuildCondBr(builder, goes_on, header->block, end));
  branch_expect_first(branch);
  instruction_move_loop_notes(terminator_of(placement, latch), branch);
  LLVMInstructionEraseFromParent(jump);

  LLVMPositionBuilderAtEnd(builder, end);
  transfer(placement, latch, increments);
  marked(placement, LLVMBuildBr(builder, start));
}

static void transfer_at_exits(const Placement *placement, uint32_t from,
                              const Indices *increments) {
  LLVMBuilderRef builder = placement->access->builder;
  const GraphNode *node = &placement->graph.items[from];
  if (!node->successors.count) {
    builder_go_before(builder, terminator_of(placement, from));
    transfer(placement, from, increments);
  }
  FOR_EACH (successor, &node->successors) {
    const GraphNode *target = &placement->graph.items[*successor];
    if (node->loop == NO_LOOP || target->loop == node->loop)
      continue;
    LLVMBasicBlockRef block =
        target->predecessors.count == 1 ? target->block : split_edge(placement, from, *successor);
    builder_go_before(builder, cfg_first_insertion_point(block));
    transfer(placement, from, increments);
  }
}

void totals_emit_transfers(const Placement *placement) {
  const Graph *graph = &placement->graph;
  // By the number of their loop. Those outside any loop go under the entry, which heads none.
  Indices *increments = allocate(graph->count, sizeof *increments);
  for (uint32_t i = 0; i < placement->increments.count; i++) {
    int32_t loop = graph->items[placement->increments.items[i].node].loop;
    if (placement->increments.items[i].total)
      vector_push(&increments[loop == NO_LOOP ? 0 : loop], i);
  }
  for (uint32_t i = 1; i < graph->count; i++)
    if (increments[i].count)
      cut_into_strips(placement, i, &increments[i]);
  for (uint32_t i = 0; i < graph->count; i++) {
    const Indices *own = &increments[graph->items[i].loop == NO_LOOP ? 0 : graph->items[i].loop];
    if (own->count)
      transfer_at_exits(placement, i, own);
  }
  for (size_t i = 0; i < graph->count; i++)
    vector_finish(&increments[i]);
  free(increments);
}
