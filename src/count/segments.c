#include "count/segments.h"

#include "count/flow.h"
#include "count/sums.h"
#include "ir/cfg.h"
#include "ir/instructions.h"

static Count *count_of(const Placement *placement, LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) ? map_get(placement->placer->effects->counts, instruction)
                                      : NULL;
}

static bool may_wait_on(LLVMValueRef instruction) {
  if (LLVMIsALoadInst(instruction))
    return LLVMGetVolatile(instruction) ||
           LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
  return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
}

// The variable that the address is a fixed part of, or else some other value.
static LLVMValueRef variable_at(LLVMValueRef address) {
  for (; value_is_gep(address); address = LLVMGetOperand(address, 0))
    for (unsigned i = 1; i < ir_operand_count(address); i++)
      if (!LLVMIsAConstantInt(LLVMGetOperand(address, i)))
        return address;
  return address;
}

static bool is_quiet_intrinsic(LLVMValueRef call) {
  static const char *const families[] = {"llvm.abs.",  "llvm.smax.", "llvm.smin.",
                                         "llvm.umax.", "llvm.umin.", "llvm.fabs."};
  FOR_EACH_IN_ARRAY (family, families)
    if (string_starts_with(called_intrinsic(call), *family))
      return true;
  return call_is_marker(call) && !string_starts_with(called_intrinsic(call), "llvm.coro.");
}

// Whether it can neither fault nor be seen from outside the function. Nobody can then tell if a
// thread was stopped before it or after it. Floating-point arithmetic may have its traps on.
static bool is_quiet(const Placement *placement, LLVMValueRef instruction) {
  LLVMValueRef variable;
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMLoad:
    variable = variable_at(LLVMGetOperand(instruction, 0));
    return !may_wait_on(instruction) &&
           (LLVMIsAAllocaInst(variable) || LLVMIsAGlobalVariable(variable));
  case LLVMStore:
    return !LLVMGetVolatile(instruction) &&
           LLVMIsAAllocaInst(variable_at(LLVMGetOperand(instruction, 1)));
  case LLVMCall:
    return count_of(placement, instruction) || is_quiet_intrinsic(instruction);
  case LLVMSDiv:
  case LLVMUDiv:
  case LLVMSRem:
  case LLVMURem:
    return LLVMIsAConstantInt(LLVMGetOperand(instruction, 1)) &&
           !LLVMIsNull(LLVMGetOperand(instruction, 1));
  case LLVMFAdd:
  case LLVMFSub:
  case LLVMFMul:
  case LLVMFDiv:
  case LLVMFRem:
  case LLVMFPTrunc:
  case LLVMFPToSI:
  case LLVMFPToUI:
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
  case LLVMVAArg:
  case LLVMInvoke:
  case LLVMCallBr:
  case LLVMIndirectBr:
  case LLVMResume:
  case LLVMUnreachable:
    return false;
  default:
    return true;
  }
}

static bool ends_segment(const Placement *placement, LLVMValueRef instruction) {
  return placement->placer->is_strict
             ? !is_quiet(placement, instruction)
             : effect_of(placement->placer->effects, instruction) > EFFECT_RETURNS;
}

static void note_instruction(Placement *placement, const GraphNode *node,
                             LLVMValueRef instruction) {
  Effect effect = effect_of(placement->placer->effects, instruction);
  if (node->loop != NO_LOOP) {
    Notes *loop = &placement->notes[node->loop];
    loop->loop_effect = effect > loop->loop_effect ? effect : loop->loop_effect;
    loop->may_wait |= may_wait_on(instruction);
  }
  placement->is_busy |=
      node->loop != NO_LOOP || effect != EFFECT_NONE || may_wait_on(instruction) ||
      LLVMIsAUnreachableInst(instruction) ||
      (LLVMIsAStoreInst(instruction) && !LLVMIsAAllocaInst(LLVMGetOperand(instruction, 1)));
  if (LLVMIsALandingPadInst(instruction))
    placement->notes[node - placement->graph.items].must_bind = true;
  if (effect >= access_unbinding_effect(placement->access) && call_ends_block(instruction))
    FOR_EACH (successor, &node->successors)
      placement->notes[*successor].must_bind = true;
}

static void cut_block(Placement *placement, uint32_t index, Segments *segments) {
  const GraphNode *node = &placement->graph.items[index];
  vector_push(segments, (Segment){.node = index});
  FOR_EACH_INSTRUCTION (instruction, node->block) {
    note_instruction(placement, node, instruction);
    const Count *count = count_of(placement, instruction);
    Segment *segment = vector_last(segments);
    segment->is_wanted |= count && LLVMIsAConstantInt(count->amount);
    if (!segment->position && (segment->is_wanted || LLVMIsABranchInst(instruction)))
      segment->position = instruction;
    if (ends_segment(placement, instruction)) {
      segment->may_leave = true;
      vector_push(segments, (Segment){.node = index});
    }
  }
}

static void note_outer_loops(Placement *placement) {
  Notes *notes = placement->notes;
  for (size_t i = placement->graph.count; i-- > 0;) {
    int32_t outer = placement->graph.items[i].outer_loop;
    if (outer != NO_LOOP && notes[i].loop_effect > notes[outer].loop_effect)
      notes[outer].loop_effect = notes[i].loop_effect;
  }
}

static void note_quiet_ends(Placement *placement, const Segments *segments) {
  for (size_t i = segments->count; i-- > 0;) {
    const Segment *segment = &segments->items[i];
    bool is_quiet = segment_is_last(segments, i);
    FOR_EACH (successor, &placement->graph.items[segment->node].successors)
      is_quiet &= placement->notes[*successor].has_quiet_end;
    placement->notes[segment->node].has_quiet_end = is_quiet;
  }
}

static void add_increment(Placement *placement, const Segment *segment, LLVMValueRef before,
                          LLVMValueRef amount, Value counter) {
  bool has_quiet_end = !segment->may_leave;
  FOR_EACH (successor, &placement->graph.items[segment->node].successors)
    has_quiet_end &= placement->notes[*successor].has_quiet_end;
  vector_push(&placement->increments,
              (Increment){before, amount, segment->node, counter.index, has_quiet_end, NULL});
}

// A constant amount is a factor on its segment's count. Only one that varies needs code of its own.
static void assign_values(Placement *placement, const Segment *segment) {
  LLVMValueRef one = LLVMConstInt(placement->access->i64, 1, false);
  for (uint32_t i = 0; i < placement->graph.count; i++, segment++)
    FOR_EACH_INSTRUCTION (instruction, placement->graph.items[i].block) {
      Count *count = count_of(placement, instruction);
      if (segment->is_measured && instruction == segment->position)
        add_increment(placement, segment, instruction, one, segment->value);
      if (count && LLVMIsAConstantInt(count->amount)) {
        *count = (Count){count->amount, segment->value, LLVMConstIntGetZExtValue(count->amount)};
      } else if (count) {
        *count = (Count){count->amount, count_table_add_counter(placement->placer->table), 1};
        add_increment(placement, segment, instruction, count->amount, count->value);
      }
      segment += ends_segment(placement, instruction);
    }
}

void segments_plan(Placement *placement) {
  Segments segments = {0};
  for (uint32_t i = 0; i < placement->graph.count; i++)
    cut_block(placement, i, &segments);
  note_outer_loops(placement);
  note_quiet_ends(placement, &segments);
  if (placement->placer->is_strict)
    sums_solve(&placement->graph, &segments, placement->placer->table);
  else
    flow_solve(&placement->graph, &segments, placement->placer->table,
               !placement->access->target.is_gpu);
  assign_values(placement, segments.items);
  vector_finish(&segments);
}
