#include "plan/choices.h"

#include "ir/instructions.h"

// The jump that alone leads to the block, or null.
static LLVMValueRef way_into(LLVMBasicBlockRef block) {
  return LLVMIsABranchInst(ir_only_user(LLVMBasicBlockAsValue(block)));
}

// Where an arm goes on, if it has no effect but that of `store`. Otherwise null.
static LLVMBasicBlockRef end_of_plain_arm(LLVMBasicBlockRef arm, LLVMValueRef store) {
  enum { LONGEST_ARM = 32 };
  int length = 0;
  FOR_EACH_INSTRUCTION (instruction, arm) {
    if (LLVMIsABranchInst(instruction) && !LLVMIsConditional(instruction))
      return way_into(arm) ? LLVMGetSuccessor(instruction, 0) : NULL;
    if (++length > LONGEST_ARM || (instruction != store && !instruction_only_computes(instruction)))
      break;
  }
  return NULL;
}

static Choice choice_stored_from(LLVMValueRef chosen, LLVMValueRef if_true, LLVMValueRef if_false) {
  LLVMValueRef store = LLVMIsAStoreInst(ir_only_user(chosen));
  return (Choice){store && LLVMGetOperand(store, 0) == chosen ? store : NULL, if_true, if_false};
}

static Choice choice_of_branch(LLVMValueRef branch) {
  LLVMBasicBlockRef yes = LLVMGetSuccessor(branch, 0), no = LLVMGetSuccessor(branch, 1);
  LLVMValueRef store =
      LLVMIsAStoreInst(LLVMGetPreviousInstruction(LLVMGetBasicBlockTerminator(yes)));
  LLVMBasicBlockRef end = end_of_plain_arm(yes, store);
  if (store)
    return end == no ? (Choice){store, LLVMGetOperand(store, 0), NULL} : (Choice){0};
  LLVMValueRef phi = end && end == end_of_plain_arm(no, NULL)
                         ? LLVMIsAPHINode(LLVMGetFirstInstruction(end))
                         : NULL;
  if (!phi || LLVMCountIncoming(phi) != 2 || LLVMIsAPHINode(LLVMGetNextInstruction(phi)))
    return (Choice){0};
  bool is_no_first = LLVMGetIncomingBlock(phi, 0) == no;
  return choice_stored_from(phi, LLVMGetIncomingValue(phi, is_no_first),
                            LLVMGetIncomingValue(phi, !is_no_first));
}

Choice choice_by(LLVMValueRef comparison) {
  LLVMValueRef user = ir_only_user(comparison);
  if (LLVMIsASelectInst(user))
    return choice_stored_from(user, LLVMGetOperand(user, 1), LLVMGetOperand(user, 2));
  return LLVMIsABranchInst(user) ? choice_of_branch(user) : (Choice){0};
}

static LLVMValueRef comparison_before(LLVMBasicBlockRef arm) {
  LLVMValueRef jump = way_into(arm);
  return jump && LLVMIsConditional(jump) ? LLVMIsACmpInst(LLVMGetCondition(jump)) : NULL;
}

LLVMValueRef choice_comparison_near(LLVMValueRef access) {
  LLVMValueRef stored = LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : NULL;
  if (LLVMIsASelectInst(stored))
    return LLVMIsACmpInst(LLVMGetOperand(stored, 0));
  if (LLVMIsAPHINode(stored))
    return comparison_before(LLVMGetIncomingBlock(stored, 0));
  FOR_EACH_USE (use, access)
    if (LLVMIsACmpInst(LLVMGetUser(use)))
      return LLVMGetUser(use);
  return comparison_before(LLVMGetInstructionParent(access));
}
