#include "count/place.h"

#include "count/segments.h"
#include "count/survey.h"
#include "count/totals.h"
#include "ir/cfg.h"
#include "ir/instructions.h"
#include "ir/module.h"

static void emit_increment(const Placement *placement, const Increment *increment,
                           LLVMValueRef *counters) {
  if (increment->total) {
    totals_emit_increment(placement, increment, counters);
    return;
  }
  *counters = *counters ? *counters : access_reload(placement->access);
  if (increment->amount)
    access_add(placement->access, *counters, increment->counter, increment->amount);
  else
    access_complete(placement->access, *counters, increment->before);
}

// Whether the counters are still at hand after an instruction. Where one load finds them again,
// they are not worth a register across a call.
static bool keeps_counters(const Access *access, Effect effect) {
  return effect <= (access_can_reload(access) ? EFFECT_NONE : EFFECT_RETURNS);
}

// What all ways into the block agree on, or null.
static LLVMValueRef inherited_counters(const Placement *placement, uint32_t index) {
  const GraphNode *node = &placement->graph.items[index];
  bool is_quiet_loop = node->loop == (int32_t)index &&
                       keeps_counters(placement->access, placement->notes[index].loop_effect);
  LLVMValueRef counters = NULL;
  FOR_EACH (predecessor, &node->predecessors) {
    if (*predecessor >= index && is_quiet_loop)
      continue;
    LLVMValueRef offered = *predecessor < index ? placement->notes[*predecessor].counters : NULL;
    if (!offered || (counters && counters != offered))
      return NULL;
    counters = offered;
  }
  return counters;
}

// Where the ways in disagree and the counters are costly to find, they meet in a PHI.
static LLVMValueRef counters_on_entry(const Placement *placement, uint32_t index, Values *phis) {
  Access *access = placement->access;
  if (placement->notes[index].must_bind)
    return NULL;
  LLVMValueRef counters = inherited_counters(placement, index);
  if (counters || access_can_reload(access))
    return counters;
  LLVMPositionBuilderBeforeInstrAndDbgRecords(
      access->builder, LLVMGetFirstInstruction(placement->graph.items[index].block));
  LLVMSetCurrentDebugLocation2(access->builder, NULL);
  vector_push(phis, LLVMBuildPhi(access->builder, access->pointer, ""));
  mark_instruction(access->mark, *vector_last(phis));
  return *vector_last(phis);
}

static void complete_phi(const Placement *placement, LLVMValueRef phi) {
  LLVMBasicBlockRef block = LLVMGetInstructionParent(phi);
  FOR_EACH_USE (use, LLVMBasicBlockAsValue(block)) {
    if (!LLVMIsAInstruction(LLVMGetUser(use)))
      continue;
    LLVMBasicBlockRef from = LLVMGetInstructionParent(LLVMGetUser(use));
    const GraphNode *node = graph_find(&placement->graph, from);
    LLVMValueRef counters = node ? placement->notes[node - placement->graph.items].counters : NULL;
    // Nothing is counted on the way from a function's last call.
    counters = counters ? counters : LLVMGetPoison(LLVMTypeOf(phi));
    LLVMAddIncoming(phi, &counters, &from, 1);
  }
}

static bool needs_bound_counters(const Placement *placement, LLVMValueRef instruction,
                                 LLVMValueRef last_point) {
  if (instruction_is_call(instruction) &&
      map_get(&placement->placer->called_bound, LLVMGetCalledValue(instruction)))
    return true;
  if (instruction != last_point && LLVMGetNextInstruction(instruction))
    return false;
  // A caller that can reload the counters may rely on them after the return.
  LLVMValueRef terminator = LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(instruction));
  return LLVMGetNumSuccessors(terminator) ||
         (access_can_reload(placement->access) && !LLVMIsAUnreachableInst(instruction));
}

// After a call that may have changed the thread, the counters are bound again before they are
// next needed, and at the latest where the block ends. Returns the next increment.
static const Increment *emit_block(Placement *placement, uint32_t index, const Increment *next,
                                   Values *phis) {
  Access *access = placement->access;
  const Increment *end = placement->increments.items + placement->increments.count;
  LLVMBasicBlockRef block = placement->graph.items[index].block;
  LLVMValueRef counters = counters_on_entry(placement, index, phis),
               last_point = cfg_last_insertion_point(block);
  bool must_bind = placement->notes[index].must_bind;
  for (LLVMValueRef instruction = cfg_first_insertion_point(block); instruction;
       instruction = LLVMGetNextInstruction(instruction)) {
    bool is_counted = next != end && next->before == instruction;
    if (must_bind && (is_counted || needs_bound_counters(placement, instruction, last_point))) {
      builder_go_before(access->builder, instruction);
      counters =
          placement->notes[index].is_unwinding ? access_bind_seldom(access) : access_bind(access);
      must_bind = false;
    }
    if (is_counted) {
      builder_go_before(access->builder, instruction);
      emit_increment(placement, next++, &counters);
    }
    Effect effect = effect_of(placement->placer->effects, instruction);
    counters = keeps_counters(access, effect) ? counters : NULL;
    if (effect >= access_unbinding_effect(access))
      must_bind = !call_ends_block(instruction) &&
                  !effects_is_last_call(placement->placer->effects, instruction);
  }
  placement->notes[index].counters = counters;
  return next;
}

static void list_stores(Placement *placement) {
  for (uint32_t i = 0; i < placement->graph.count; i++)
    FOR_EACH_INSTRUCTION (instruction, placement->graph.items[i].block)
      if (map_get(placement->placer->effects->counts, instruction))
        vector_push(&placement->increments, (Increment){.before = instruction, .node = i});
}

static void place_counters(const Placer *placer, LLVMValueRef function) {
  Placement placement = {placer, placer->access, function, .graph = graph_of(function)};
  placement.notes = allocate(placement.graph.count, sizeof *placement.notes);
  placement.notes[0].must_bind = !map_get(&placer->called_bound, function);
  survey_function(&placement);
  if (placer->completes) {
    list_stores(&placement);
  } else {
    segments_plan(&placement);
    totals_choose(&placement);
  }
  const Increment *next = placement.increments.items;
  Values phis = {0};
  for (uint32_t i = 0; i < placement.graph.count; i++)
    next = emit_block(&placement, i, next, &phis);
  FOR_EACH (phi, &phis)
    complete_phi(&placement, *phi);
  totals_emit_transfers(&placement);
  // Binding splits the entry block when it is inlined.
  cfg_gather_frame(placement.access->builder, function);

  vector_finish(&phis);
  free(placement.notes);
  vector_finish(&placement.increments);
  graph_finish(&placement.graph);
}

void counting_add(Counting *counting, LLVMValueRef instruction, Count *count) {
  LLVMValueRef function = ir_function_of(instruction);
  if (!map_get(&counting->by_function, function))
    vector_push(&counting->functions, function);
  map_put(&counting->by_function, function, function);
  map_put(&counting->counts, instruction, count ? (void *)count : instruction);
}

void counting_finish(Counting *counting) {
  map_finish(&counting->counts);
  map_finish(&counting->by_function);
  vector_finish(&counting->functions);
}

void place_all(Placer *placer, const Counting *counting) {
  const Access *access = placer->access;
  Effects *effects = placer->effects;
  if (!counting->functions.count)
    return;
  effects->counts = &counting->counts;
  effects->counting_functions = &counting->by_function;
  effects->is_preemptible = !access->target.is_gpu && ir_module_is_for_library(access->module);
  effects_analyse(effects, access->module);
  FOR_EACH (function, &counting->functions)
    if (access_can_reload(access) && effects_is_called_bound(effects, *function))
      map_put(&placer->called_bound, *function, *function);
  FOR_EACH (function, &counting->functions)
    place_counters(placer, *function);
  map_finish(&placer->called_bound);
}
