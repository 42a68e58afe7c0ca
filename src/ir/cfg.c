#include "ir/cfg.h"

#include "ir/instructions.h"

Blocks cfg_reverse_post_order(LLVMValueRef function) {
  typedef struct {
    LLVMBasicBlockRef block;
    unsigned next_successor;
  } Visit;
  VECTOR(Visit) stack = {0};
  Blocks order = {0};
  Map seen = {0};
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
  vector_push(&stack, (Visit){entry, 0});
  map_put(&seen, entry, entry);
  while (stack.count) {
    Visit *visit = vector_last(&stack);
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(visit->block);
    if (visit->next_successor == LLVMGetNumSuccessors(terminator)) {
      vector_push(&order, visit->block);
      stack.count--;
      continue;
    }
    LLVMBasicBlockRef successor = LLVMGetSuccessor(terminator, visit->next_successor++);
    if (!map_get(&seen, successor)) {
      map_put(&seen, successor, successor);
      vector_push(&stack, (Visit){successor, 0});
    }
  }
  for (size_t i = 0; i < order.count / 2; i++) {
    LLVMBasicBlockRef swapped = order.items[i];
    order.items[i] = order.items[order.count - 1 - i];
    order.items[order.count - 1 - i] = swapped;
  }
  vector_finish(&stack);
  map_finish(&seen);
  return order;
}

bool cfg_has_loop(const Blocks *reverse_post_order) {
  Map earlier = {0};
  bool found = false;
  FOR_EACH (block, reverse_post_order) {
    map_put(&earlier, *block, *block);
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(*block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
      found |= map_get(&earlier, LLVMGetSuccessor(terminator, i)) != NULL;
  }
  map_finish(&earlier);
  return found;
}

static LLVMValueRef first_after_phis(LLVMBasicBlockRef block) {
  LLVMValueRef instruction = LLVMGetFirstInstruction(block);
  while (LLVMIsAPHINode(instruction))
    instruction = LLVMGetNextInstruction(instruction);
  return instruction;
}

LLVMValueRef cfg_first_insertion_point(LLVMBasicBlockRef block) {
  LLVMValueRef first = first_after_phis(block);
  bool is_pad =
      LLVMIsALandingPadInst(first) || LLVMIsAFuncletPadInst(first) || LLVMIsACatchSwitchInst(first);
  return is_pad ? LLVMGetNextInstruction(first) : first;
}

LLVMValueRef cfg_last_insertion_point(LLVMBasicBlockRef block) {
  LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block),
               previous = LLVMGetPreviousInstruction(terminator);
  if (previous && LLVMIsABitCastInst(previous))
    previous = LLVMGetPreviousInstruction(previous);
  return previous && call_ends_block(previous) ? previous : terminator;
}

static bool must_stay_in_entry(LLVMValueRef instruction) {
  if (LLVMIsAAllocaInst(instruction))
    return LLVMIsAConstantInt(LLVMGetOperand(instruction, 0)) && !alloca_is_inalloca(instruction);
  const char *intrinsic = called_intrinsic(instruction);
  return *intrinsic && string_is_one_of(intrinsic, "llvm.localescape llvm.gcroot "
                                                   "llvm.experimental.convergence.entry");
}

void cfg_gather_frame(LLVMBuilderRef builder, LLVMValueRef function) {
  LLVMValueRef first_other = NULL;
  FOR_EACH_INSTRUCTION (instruction, LLVMGetEntryBasicBlock(function)) {
    if (!must_stay_in_entry(instruction)) {
      first_other = first_other ? first_other : instruction;
    } else if (first_other) {
      LLVMPositionBuilderBeforeInstrAndDbgRecords(builder, first_other);
      instruction_move(builder, instruction);
    }
  }
}

bool cfg_uses_funclets(LLVMValueRef function) {
  if (!LLVMHasPersonalityFn(function))
    return false;
  FOR_EACH_BLOCK (block, function)
    if (LLVMIsAFuncletPadInst(first_after_phis(block)))
      return true;
  return false;
}

// The pad in whose funclet control goes on after `terminator`, which runs in that of `pad`.
static LLVMValueRef pad_after(LLVMValueRef terminator, LLVMValueRef pad) {
  if (!LLVMIsACatchReturnInst(terminator))
    return pad;
  LLVMValueRef catch_switch = LLVMGetParentCatchSwitch(LLVMGetOperand(terminator, 0));
  return LLVMIsAFuncletPadInst(LLVMGetOperand(catch_switch, 0));
}

void cfg_find_funclets(LLVMValueRef function, Map *pads) {
  if (!cfg_uses_funclets(function))
    return;
  Blocks order = cfg_reverse_post_order(function);
  FOR_EACH (block, &order) {
    LLVMValueRef first = first_after_phis(*block);
    if (LLVMIsAFuncletPadInst(first))
      map_put(pads, *block, first);
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(*block);
    LLVMValueRef pad = pad_after(terminator, map_get(pads, *block));
    for (unsigned i = 0; pad && i < LLVMGetNumSuccessors(terminator); i++) {
      LLVMBasicBlockRef successor = LLVMGetSuccessor(terminator, i);
      if (!map_get(pads, successor))
        map_put(pads, successor, pad);
    }
  }
  vector_finish(&order);
}

// Replacing a block's uses also renames it in the PHIs of its last instruction's successors. That
// is the only way that LLVM-C can edit a PHI's blocks, so a temporary terminator selects them.
static void replace_block(LLVMBuilderRef builder, LLVMBasicBlockRef block,
                          LLVMBasicBlockRef replacement, LLVMBasicBlockRef with_phis_in) {
  LLVMPositionBuilderAtEnd(builder, block);
  LLVMValueRef temporary =
      with_phis_in ? LLVMBuildBr(builder, with_phis_in) : LLVMBuildUnreachable(builder);
  LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(block), LLVMBasicBlockAsValue(replacement));
  LLVMInstructionEraseFromParent(temporary);
}

static void move_phis(LLVMBuilderRef builder, LLVMBasicBlockRef from, LLVMBasicBlockRef to) {
  LLVMValueRef first = LLVMGetFirstInstruction(to);
  if (first)
    LLVMPositionBuilderBeforeInstrAndDbgRecords(builder, first);
  else
    LLVMPositionBuilderAtEnd(builder, to);
  while (LLVMGetFirstInstruction(from) && LLVMIsAPHINode(LLVMGetFirstInstruction(from)))
    instruction_move(builder, LLVMGetFirstInstruction(from));
}

// Makes the PHIs of `destination` name `edge` in the place of `source`, and changes nothing else.
static void reroute_phis(LLVMBuilderRef builder, LLVMBasicBlockRef destination,
                         LLVMBasicBlockRef source, LLVMBasicBlockRef edge) {
  // In a loop of one block, the temporary terminator's own target would be replaced.
  LLVMBasicBlockRef holder = destination;
  if (destination == source) {
    holder = LLVMInsertBasicBlockInContext(ir_context_of(LLVMBasicBlockAsValue(edge)), edge, "");
    move_phis(builder, destination, holder);
  }
  replace_block(builder, source, edge, holder);
  replace_block(builder, edge, source, NULL);
  if (holder != destination) {
    move_phis(builder, holder, destination);
    LLVMDeleteBasicBlock(holder);
  }
}

static LLVMBasicBlockRef add_block_after(LLVMValueRef terminator) {
  LLVMBasicBlockRef source = LLVMGetInstructionParent(terminator),
                    block = LLVMInsertBasicBlockInContext(ir_context_of(terminator), source, "");
  LLVMMoveBasicBlockAfter(block, source);
  return block;
}

static void go_to_end(LLVMBuilderRef builder, LLVMBasicBlockRef block, LLVMValueRef located_as) {
  LLVMPositionBuilderAtEnd(builder, block);
  LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(located_as));
}

LLVMBasicBlockRef cfg_split_edge(LLVMBuilderRef builder, LLVMValueRef terminator,
                                 unsigned successor) {
  LLVMBasicBlockRef destination = LLVMGetSuccessor(terminator, successor),
                    edge = add_block_after(terminator);
  if (LLVMIsAPHINode(LLVMGetFirstInstruction(destination)))
    reroute_phis(builder, destination, LLVMGetInstructionParent(terminator), edge);
  LLVMSetSuccessor(terminator, successor, edge);
  go_to_end(builder, edge, terminator);
  LLVMBuildBr(builder, destination);
  return edge;
}

// A PHI has an entry for each edge, and LLVM-C can only rename all those of a block at once. So
// the edges to one block meet in a junction, from which as many lead on. Optimisation removes it.
static void join_edges(LLVMBuilderRef builder, LLVMValueRef choice, unsigned successor,
                       Map *junctions) {
  LLVMBasicBlockRef destination = LLVMGetSuccessor(choice, successor);
  LLVMTypeRef i32 = LLVMInt32TypeInContext(ir_context_of(choice));
  LLVMValueRef fork = map_get(junctions, destination);
  if (fork) {
    LLVMAddCase(fork, LLVMConstInt(i32, successor, false), destination);
  } else {
    LLVMBasicBlockRef junction = add_block_after(choice);
    reroute_phis(builder, destination, LLVMGetInstructionParent(choice), junction);
    go_to_end(builder, junction, choice);
    fork = LLVMBuildSwitch(builder, LLVMConstNull(i32), destination, 0);
    map_put(junctions, destination, fork);
  }
  LLVMSetSuccessor(choice, successor, LLVMGetInstructionParent(fork));
}

void cfg_split_edges(LLVMBuilderRef builder, LLVMValueRef choice) {
  unsigned count = LLVMGetNumSuccessors(choice);
  Map seen = {0}, repeated = {0}, junctions = {0};
  for (unsigned i = 0; i < count; i++) {
    LLVMBasicBlockRef destination = LLVMGetSuccessor(choice, i);
    if (LLVMIsAPHINode(LLVMGetFirstInstruction(destination)))
      map_put(map_get(&seen, destination) ? &repeated : &seen, destination, destination);
  }
  for (unsigned i = 0; i < count; i++)
    if (map_get(&repeated, LLVMGetSuccessor(choice, i)))
      join_edges(builder, choice, i, &junctions);
  for (unsigned i = count; i-- > 0;)
    cfg_split_edge(builder, choice, i);
  map_finish(&seen);
  map_finish(&repeated);
  map_finish(&junctions);
}

LLVMBasicBlockRef cfg_split_before(LLVMBuilderRef builder, LLVMValueRef instruction) {
  LLVMBasicBlockRef head = LLVMGetInstructionParent(instruction),
                    rest = add_block_after(instruction);
  LLVMValueRef terminator = LLVMGetBasicBlockTerminator(head);
  for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
    if (LLVMIsAPHINode(LLVMGetFirstInstruction(LLVMGetSuccessor(terminator, i))))
      reroute_phis(builder, LLVMGetSuccessor(terminator, i), head, rest);
  LLVMPositionBuilderAtEnd(builder, rest);
  IR_FOR_EACH(LLVMValueRef, moved, instruction, LLVMGetNextInstruction)
  instruction_move(builder, moved);
  go_to_end(builder, head, instruction);
  return rest;
}

// Debug records cannot be moved through LLVM-C. Moving the head rather than the tail leaves them
// after the values that they describe.
void cfg_convert_to_invoke(LLVMBuilderRef builder, LLVMValueRef call, LLVMBasicBlockRef pad) {
  LLVMBasicBlockRef tail = LLVMGetInstructionParent(call);
  LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(ir_context_of(call), tail, "");
  replace_block(builder, tail, head, NULL);
  LLVMPositionBuilderAtEnd(builder, head);
  while (LLVMGetFirstInstruction(tail) != call)
    instruction_move(builder, LLVMGetFirstInstruction(tail));
  instruction_supersede(call, call_build_again(builder, call, tail, pad));
}
