#include "count/survey.h"

#include "ir/instructions.h"

bool may_wait_on(LLVMValueRef instruction) {
  if (LLVMIsALoadInst(instruction))
    return LLVMGetVolatile(instruction) ||
           LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
  return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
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
      effect != EFFECT_NONE || may_wait_on(instruction) || LLVMIsAUnreachableInst(instruction) ||
      (LLVMIsAStoreInst(instruction) && !LLVMIsAAllocaInst(LLVMGetOperand(instruction, 1)));
  Notes *notes = &placement->notes[node - placement->graph.items];
  if (LLVMIsALandingPadInst(instruction))
    notes->must_bind = notes->is_unwinding = true;
  if (effect >= access_unbinding_effect(placement->access) && call_ends_block(instruction))
    FOR_EACH (successor, &node->successors)
      placement->notes[*successor].must_bind = true;
}

static void note_outer_loops(Placement *placement) {
  Notes *notes = placement->notes;
  for (size_t i = placement->graph.count; i-- > 0;) {
    int32_t outer = placement->graph.items[i].outer_loop;
    if (outer != NO_LOOP && notes[i].loop_effect > notes[outer].loop_effect)
      notes[outer].loop_effect = notes[i].loop_effect;
  }
}

static bool follows_unwinding(const Placement *placement, const GraphNode *node) {
  FOR_EACH (predecessor, &node->predecessors)
    if (!placement->notes[*predecessor].is_unwinding)
      return false;
  return node->predecessors.count;
}

void survey_function(Placement *placement) {
  FOR_EACH (node, &placement->graph) {
    placement->notes[node - placement->graph.items].is_unwinding =
        follows_unwinding(placement, node);
    FOR_EACH_INSTRUCTION (instruction, node->block)
      note_instruction(placement, node, instruction);
    // This finds the cycles that are no loops too.
    FOR_EACH (successor, &node->successors)
      placement->is_busy |= &placement->graph.items[*successor] <= node;
  }
  note_outer_loops(placement);
}
