#include "count/place.h"

#include "count/flow.h"
#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/instructions.h"

// Code that adds to a counter, which goes before a call that asks for a count.
typedef struct {
  LLVMValueRef call, amount;
  uint32_t node, counter;
  // Where a loop keeps its total until it ends, or null.
  LLVMValueRef total;
} Increment;

// What is known of a block, and of the loop that it heads.
typedef struct {
  // The counters as the block leaves them, or null if they would have to be read again.
  LLVMValueRef counters;
  // It is entered from a call that may have changed the thread.
  bool must_bind;
  // The worst call in the loop and its inner loops; and whether the loop may wait for another
  // thread.
  Effect loop_effect;
  bool may_wait;
  uint32_t exit_count;
  Indices increments;
} Notes;

typedef struct {
  const Placer *placer;
  Access *access;
  LLVMValueRef function;
  Graph graph;
  Notes *notes;
  VECTOR(Increment) increments;
  // It has a loop, or does more than compute and store to its own locals.
  bool is_busy;
} Work;

static Count *count_of(const Work *work, LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) ? map_get(work->placer->effects->counts, instruction) : NULL;
}

static bool may_wait_on(LLVMValueRef instruction) {
  if (LLVMIsALoadInst(instruction))
    return LLVMGetVolatile(instruction) ||
           LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
  return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
}

static void note_instruction(Work *work, const GraphNode *node, LLVMValueRef instruction,
                             Effect effect) {
  if (node->loop != NO_LOOP) {
    Notes *loop = &work->notes[node->loop];
    loop->loop_effect = effect > loop->loop_effect ? effect : loop->loop_effect;
    loop->may_wait |= may_wait_on(instruction);
  }
  work->is_busy |=
      node->loop != NO_LOOP || effect != EFFECT_NONE || may_wait_on(instruction) ||
      LLVMIsAUnreachableInst(instruction) ||
      (LLVMIsAStoreInst(instruction) && !LLVMIsAAllocaInst(LLVMGetOperand(instruction, 1)));
  if (LLVMIsALandingPadInst(instruction))
    work->notes[node - work->graph.items].must_bind = true;
  if (effect == EFFECT_UNKNOWN && call_ends_block(instruction))
    FOR_EACH (successor, &node->successors)
      work->notes[*successor].must_bind = true;
}

static Segments cut_into_segments(Work *work) {
  Segments segments = {0};
  for (uint32_t i = 0; i < work->graph.count; i++) {
    const GraphNode *node = &work->graph.items[i];
    vector_push(&segments, (Segment){.node = i});
    FOR_EACH_INSTRUCTION (instruction, node->block) {
      const Count *count = count_of(work, instruction);
      Effect effect = effect_of(work->placer->effects, instruction);
      note_instruction(work, node, instruction, effect);
      vector_last(&segments)->is_wanted |= count && LLVMIsAConstantInt(count->amount);
      if (effect > EFFECT_RETURNS) {
        vector_last(&segments)->may_leave = true;
        vector_push(&segments, (Segment){.node = i});
      }
    }
    FOR_EACH (successor, &node->successors)
      if (node->loop != NO_LOOP && !graph_loop_contains(&work->graph, node->loop, *successor)) {
        // Only the edges of a plain branch can be split for the totals.
        work->notes[node->loop].may_wait |=
            !LLVMIsABranchInst(LLVMGetBasicBlockTerminator(node->block));
        work->notes[node->loop].exit_count++;
      }
  }
  for (size_t i = work->graph.count; i-- > 0;) {
    int32_t outer = work->graph.items[i].outer_loop;
    if (outer != NO_LOOP && work->notes[i].loop_effect > work->notes[outer].loop_effect)
      work->notes[outer].loop_effect = work->notes[i].loop_effect;
  }
  return segments;
}

static void add_increment(Work *work, uint32_t node, LLVMValueRef call, LLVMValueRef amount,
                          Value counter) {
  int32_t loop = work->graph.items[node].loop;
  if (loop != NO_LOOP)
    vector_push(&work->notes[loop].increments, (uint32_t)work->increments.count);
  vector_push(&work->increments, (Increment){call, amount, node, counter.index, NULL});
}

// A constant amount is a factor on its segment's count. Only one that varies needs code of its own.
static void assign_values(Work *work, Segment *segment) {
  for (uint32_t i = 0; i < work->graph.count; i++, segment++)
    FOR_EACH_INSTRUCTION (instruction, work->graph.items[i].block) {
      Count *count = count_of(work, instruction);
      if (count && LLVMIsAConstantInt(count->amount)) {
        *count = (Count){count->amount, segment->value, LLVMConstIntGetZExtValue(count->amount)};
        if (segment->is_measured)
          add_increment(work, i, instruction, LLVMConstInt(work->access->i64, 1, false),
                        segment->value);
        segment->is_measured = false;
      } else if (count) {
        *count = (Count){count->amount, count_table_add_counter(work->placer->table), 1};
        add_increment(work, i, instruction, count->amount, count->value);
      }
      segment += effect_of(work->placer->effects, instruction) > EFFECT_RETURNS;
    }
}

// A total in a register is lost if the loop never ends, so this is only for inner loops that
// neither wait nor call what may not return.
static bool keeps_totals(const Work *work, uint32_t loop) {
  enum { MOST_TOTALS = 4, MOST_ADDS_AT_EXITS = 8 };
  const Notes *notes = &work->notes[loop];
  return !work->graph.items[loop].has_inner_loop && !notes->may_wait && notes->exit_count &&
         notes->loop_effect <= (work->placer->is_early ? EFFECT_RETURNS : EFFECT_NONE) &&
         notes->increments.count <= MOST_TOTALS &&
         notes->increments.count * notes->exit_count <= MOST_ADDS_AT_EXITS &&
         !attribute_is_set(work->function, ON_FUNCTION, "optnone");
}

// The optimiser can turn the branches of a function like `max` into selects, unless they write to
// memory. So such a function adds to all its counters as it returns.
static bool keeps_totals_throughout(const Work *work) {
  enum { MOST_TOTALS = 3 };
  return work->placer->is_early && !work->is_busy && work->graph.count > 1 &&
         work->increments.count <= MOST_TOTALS &&
         !attribute_is_set(work->function, ON_FUNCTION, "optnone");
}

static void go_before(const Work *work, LLVMValueRef instruction) {
  builder_go_before(work->access->builder, instruction);
}

static LLVMValueRef marked(const Work *work, LLVMValueRef instruction) {
  mark_instruction(work->access->mark, instruction);
  return instruction;
}

// The totals are stack slots for now, which the clean-up turns into registers.
static void start_total(const Work *work, Increment *increment) {
  LLVMBuilderRef builder = work->access->builder;
  int32_t loop = work->graph.items[increment->node].loop;
  if (loop == NO_LOOP ? !keeps_totals_throughout(work) : !keeps_totals(work, (uint32_t)loop))
    return;
  go_before(work, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(work->function)));
  increment->total =
      marked(work, LLVMBuildAlloca(builder, work->access->i64, "instrumentor.total"));
  if (loop == NO_LOOP) {
    marked(work, LLVMBuildStore(builder, LLVMConstNull(work->access->i64), increment->total));
    return;
  }
  FOR_EACH (predecessor, &work->graph.items[loop].predecessors)
    if (*predecessor < (uint32_t)loop) {
      go_before(work, cfg_last_insertion_point(work->graph.items[*predecessor].block));
      marked(work, LLVMBuildStore(builder, LLVMConstNull(work->access->i64), increment->total));
    }
}

static void emit_increment(const Work *work, const Increment *increment, LLVMValueRef *counters) {
  Access *access = work->access;
  if (increment->total) {
    LLVMValueRef old =
        marked(work, LLVMBuildLoad2(access->builder, access->i64, increment->total, ""));
    marked(work,
           LLVMBuildStore(access->builder,
                          marked(work, LLVMBuildAdd(access->builder, old, increment->amount, "")),
                          increment->total));
    return;
  }
  *counters = *counters ? *counters : access_reload(access);
  access_add(access, *counters, increment->counter, increment->amount);
}

// What all ways into the block agree on. Keeping the counters across a call would cost a register.
static LLVMValueRef inherited_counters(const Work *work, uint32_t index) {
  const GraphNode *node = &work->graph.items[index];
  bool is_quiet_loop =
      node->loop == (int32_t)index && work->notes[index].loop_effect == EFFECT_NONE;
  LLVMValueRef counters = NULL;
  FOR_EACH (predecessor, &node->predecessors) {
    if (*predecessor >= index && is_quiet_loop)
      continue;
    LLVMValueRef offered = *predecessor < index ? work->notes[*predecessor].counters : NULL;
    if (!offered || (counters && counters != offered))
      return NULL;
    counters = offered;
  }
  return counters;
}

static bool needs_bound_counters(const Work *work, LLVMValueRef instruction) {
  if (instruction_is_call(instruction) &&
      map_get(&work->placer->called_bound, LLVMGetCalledValue(instruction)))
    return true;
  return !LLVMGetNextInstruction(instruction) && !LLVMIsAUnreachableInst(instruction);
}

// After a call that may have changed the thread, the counters are bound again before they are
// next needed, and at the latest where the block ends. Returns the next increment.
static const Increment *emit_block(Work *work, uint32_t index, const Increment *next) {
  const Effects *effects = work->placer->effects;
  LLVMBasicBlockRef block = work->graph.items[index].block;
  LLVMValueRef counters = inherited_counters(work, index),
               last_point = cfg_last_insertion_point(block);
  bool must_bind = work->notes[index].must_bind;
  for (LLVMValueRef instruction = cfg_first_insertion_point(block); instruction;
       instruction = LLVMGetNextInstruction(instruction)) {
    bool is_counted =
        next != work->increments.items + work->increments.count && next->call == instruction;
    if (must_bind && (is_counted || needs_bound_counters(work, instruction) ||
                      (instruction == last_point && !LLVMIsAUnreachableInst(instruction)))) {
      go_before(work, instruction);
      counters = access_bind(work->access);
      must_bind = false;
    }
    if (is_counted) {
      go_before(work, instruction);
      emit_increment(work, next++, &counters);
    }
    Effect effect = effect_of(effects, instruction);
    counters = effect == EFFECT_NONE ? counters : NULL;
    if (effect == EFFECT_UNKNOWN)
      must_bind = !call_ends_block(instruction) && !effects_is_last_call(instruction);
  }
  work->notes[index].counters = counters;
  return next;
}

static void add_total(const Work *work, const Increment *increment, LLVMValueRef counters) {
  Access *access = work->access;
  access_add(access, counters, increment->counter,
             marked(work, LLVMBuildLoad2(access->builder, access->i64, increment->total, "")));
}

static void add_totals_on_return(const Work *work, uint32_t node) {
  go_before(work, LLVMGetBasicBlockTerminator(work->graph.items[node].block));
  LLVMValueRef counters =
      work->notes[node].counters ? work->notes[node].counters : access_reload(work->access);
  FOR_EACH (increment, &work->increments)
    add_total(work, increment, counters);
}

static void add_totals_on_edge(const Work *work, uint32_t from, unsigned successor) {
  Access *access = work->access;
  const GraphNode *node = &work->graph.items[from],
                  *target = &work->graph.items[node->successors.items[successor]];
  LLVMBasicBlockRef block =
      target->predecessors.count == 1
          ? target->block
          : cfg_split_edge(access->builder, LLVMGetBasicBlockTerminator(node->block), successor);
  go_before(work, cfg_first_insertion_point(block));
  LLVMValueRef counters =
      work->notes[from].counters ? work->notes[from].counters : access_reload(access);
  FOR_EACH (index, &work->notes[node->loop].increments)
    add_total(work, &work->increments.items[*index], counters);
}

static void add_totals_at_exits(const Work *work) {
  for (uint32_t i = 0; i < work->graph.count; i++) {
    const GraphNode *node = &work->graph.items[i];
    if (!node->successors.count && keeps_totals_throughout(work))
      add_totals_on_return(work, i);
    if (node->loop == NO_LOOP || !work->notes[node->loop].increments.count ||
        !keeps_totals(work, (uint32_t)node->loop))
      continue;
    for (unsigned j = 0; j < node->successors.count; j++)
      if (work->graph.items[node->successors.items[j]].loop != node->loop)
        add_totals_on_edge(work, i, j);
  }
}

void place_counters(const Placer *placer, LLVMValueRef function) {
  Work work = {placer, placer->access, function, .graph = graph_of(function)};
  work.notes = allocate(work.graph.count, sizeof *work.notes);
  work.notes[0].must_bind = !map_get(&placer->called_bound, function);
  Segments segments = cut_into_segments(&work);
  flow_solve(&work.graph, &segments, placer->table);
  assign_values(&work, segments.items);
  FOR_EACH (increment, &work.increments)
    start_total(&work, increment);
  const Increment *next = work.increments.items;
  for (uint32_t i = 0; i < work.graph.count; i++)
    next = emit_block(&work, i, next);
  add_totals_at_exits(&work);
  // Binding splits the entry block when it is inlined.
  cfg_gather_frame(work.access->builder, function);

  for (size_t i = 0; i < work.graph.count; i++)
    vector_finish(&work.notes[i].increments);
  free(work.notes);
  vector_finish(&segments);
  vector_finish(&work.increments);
  graph_finish(&work.graph);
}
