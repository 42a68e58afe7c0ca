#include "plan/picks.h"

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

static Pick pick_stored_from(LLVMValueRef chosen, LLVMValueRef if_true, LLVMValueRef if_false) {
  LLVMValueRef store = LLVMIsAStoreInst(ir_only_user(chosen));
  return (Pick){store && LLVMGetOperand(store, 0) == chosen ? store : NULL, if_true, if_false};
}

static Pick pick_of_branch(LLVMValueRef branch) {
  LLVMBasicBlockRef yes = LLVMGetSuccessor(branch, 0), no = LLVMGetSuccessor(branch, 1);
  LLVMValueRef store =
      LLVMIsAStoreInst(LLVMGetPreviousInstruction(LLVMGetBasicBlockTerminator(yes)));
  LLVMBasicBlockRef end = end_of_plain_arm(yes, store);
  // A PHI would show that the branch decides something else too.
  if (store)
    return end == no && !LLVMIsAPHINode(LLVMGetFirstInstruction(no))
               ? (Pick){store, LLVMGetOperand(store, 0), NULL}
               : (Pick){0};
  LLVMValueRef phi = end && end == end_of_plain_arm(no, NULL)
                         ? LLVMIsAPHINode(LLVMGetFirstInstruction(end))
                         : NULL;
  if (!phi || LLVMCountIncoming(phi) != 2 || LLVMIsAPHINode(LLVMGetNextInstruction(phi)))
    return (Pick){0};
  bool is_no_first = LLVMGetIncomingBlock(phi, 0) == no;
  return pick_stored_from(phi, LLVMGetIncomingValue(phi, is_no_first),
                          LLVMGetIncomingValue(phi, !is_no_first));
}

Pick pick_by(LLVMValueRef comparison) {
  LLVMValueRef user = ir_only_user(comparison);
  if (LLVMIsASelectInst(user))
    return pick_stored_from(user, LLVMGetOperand(user, 1), LLVMGetOperand(user, 2));
  return LLVMIsABranchInst(user) ? pick_of_branch(user) : (Pick){0};
}

static LLVMValueRef comparison_before(LLVMBasicBlockRef arm) {
  LLVMValueRef jump = way_into(arm);
  return jump && LLVMIsConditional(jump) ? LLVMIsACmpInst(LLVMGetCondition(jump)) : NULL;
}

LLVMValueRef pick_comparison_near(LLVMValueRef access) {
  LLVMValueRef stored = LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : NULL;
  LLVMValueRef of_value = LLVMIsASelectInst(stored) ? LLVMIsACmpInst(LLVMGetOperand(stored, 0))
                          : LLVMIsAPHINode(stored)
                              ? comparison_before(LLVMGetIncomingBlock(stored, 0))
                              : NULL;
  if (of_value && pick_by(of_value).store == access)
    return of_value;
  FOR_EACH_USE (use, access)
    if (LLVMIsACmpInst(LLVMGetUser(use)))
      return LLVMGetUser(use);
  return comparison_before(LLVMGetInstructionParent(access));
}
