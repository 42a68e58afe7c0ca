#include "count/segments.h"

#include "count/flow.h"
#include "count/sums.h"
#include "count/survey.h"
#include "ir/instructions.h"

static Count *count_of(const Placement *placement, LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) ? map_get(placement->placer->effects->counts, instruction)
                                      : NULL;
}

// The variable that the address is a fixed part of, or else some other value.
static LLVMValueRef fixed_base_of(LLVMValueRef address) {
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
    variable = fixed_base_of(LLVMGetOperand(instruction, 0));
    return !may_wait_on(instruction) &&
           (LLVMIsAAllocaInst(variable) || LLVMIsAGlobalVariable(variable));
  case LLVMStore:
    return !LLVMGetVolatile(instruction) &&
           LLVMIsAAllocaInst(fixed_base_of(LLVMGetOperand(instruction, 1)));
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

static void cut_block(Placement *placement, uint32_t index, Segments *segments) {
  const GraphNode *node = &placement->graph.items[index];
  vector_push(segments, (Segment){.node = index});
  FOR_EACH_INSTRUCTION (instruction, node->block) {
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

static void note_quiet_ends(Placement *placement, const Segments *segments) {
  for (size_t i = segments->count; i-- > 0;) {
    const Segment *segment = &segments->items[i];
    bool is_quiet = !segment->may_leave;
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
  note_quiet_ends(placement, &segments);
  if (placement->placer->is_strict)
    sums_solve(&placement->graph, &segments, placement->placer->table);
  else
    flow_solve(&placement->graph, &segments, placement->placer->table,
               !placement->access->target.is_gpu);
  assign_values(placement, segments.items);
  vector_finish(&segments);
}
