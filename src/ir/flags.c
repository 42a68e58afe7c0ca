#include "ir/flags.h"

#include "ir/compat.h"
#include "ir/instructions.h"

#include <instrumentor/runtime.h>

// LLVM-C's getters and setters do not check the opcode, and the flags share their bits.
static bool can_wrap(LLVMOpcode opcode) {
  return opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl ||
         opcode == LLVMTrunc;
}

static bool can_be_exact(LLVMOpcode opcode) {
  return opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMLShr || opcode == LLVMAShr;
}

static LLVMFastMathFlags fast_math_flags(LLVMValueRef instruction) {
  return LLVMCanValueUseFastMathFlags(instruction) ? LLVMGetFastMathFlags(instruction) : 0;
}

static int flag_if(bool holds, int flag) {
  return holds ? flag : 0;
}

int instruction_flags(LLVMValueRef instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  LLVMFastMathFlags fast = fast_math_flags(instruction);
  if (opcode == LLVMICmp)
    return flag_if(ir_has_same_sign(instruction), COMPARE_FLAG_SAMESIGN);
  if (opcode == LLVMFCmp)
    return flag_if(fast & LLVMFastMathNoNaNs, COMPARE_FLAG_HAS_NO_NANS) |
           flag_if(fast & LLVMFastMathNoInfs, COMPARE_FLAG_HAS_NO_INFS) |
           flag_if(fast & LLVMFastMathNoSignedZeros, COMPARE_FLAG_HAS_NO_SIGNED_ZEROS);
  return flag_if(can_wrap(opcode) && LLVMGetNSW(instruction), NUMERIC_FLAG_NO_SIGNED_WRAP) |
         flag_if(can_wrap(opcode) && LLVMGetNUW(instruction), NUMERIC_FLAG_NO_UNSIGNED_WRAP) |
         flag_if(fast & LLVMFastMathNoNaNs, NUMERIC_FLAG_HAS_NO_NANS) |
         flag_if(fast & LLVMFastMathNoInfs, NUMERIC_FLAG_HAS_NO_INFS) |
         flag_if(fast & LLVMFastMathNoSignedZeros, NUMERIC_FLAG_HAS_NO_SIGNED_ZEROS) |
         flag_if(opcode == LLVMOr && LLVMGetIsDisjoint(instruction), NUMERIC_FLAG_IS_DISJOINT) |
         flag_if(can_be_exact(opcode) && LLVMGetExact(instruction), NUMERIC_FLAG_IS_EXACT);
}

static LLVMValueRef build_phi_again(LLVMBuilderRef builder, LLVMValueRef phi) {
  LLVMValueRef again = LLVMBuildPhi(builder, LLVMTypeOf(phi), "");
  for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
    LLVMAddIncoming(again, &(LLVMValueRef){LLVMGetIncomingValue(phi, i)},
                    &(LLVMBasicBlockRef){LLVMGetIncomingBlock(phi, i)}, 1);
  return again;
}

static LLVMValueRef build_without_flags(LLVMBuilderRef builder, LLVMValueRef instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  LLVMValueRef first = LLVMGetOperand(instruction, 0);
  LLVMValueRef last = LLVMGetOperand(instruction, ir_operand_count(instruction) - 1);
  switch (opcode) {
  case LLVMCall:
    return call_build_again(builder, instruction, NULL, NULL);
  case LLVMPHI:
    return build_phi_again(builder, instruction);
  case LLVMSelect:
    return LLVMBuildSelect(builder, first, LLVMGetOperand(instruction, 1), last, "");
  case LLVMFNeg:
    return LLVMBuildFNeg(builder, first, "");
  case LLVMFCmp:
    return LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(instruction), first, last, "");
  default:
    return LLVMIsACastInst(instruction)
               ? LLVMBuildCast(builder, opcode, first, LLVMTypeOf(instruction), "")
               : LLVMBuildBinOp(builder, opcode, first, last, "");
  }
}

// LLVMSetFastMathFlags can only add flags, so the operation is built again.
static void drop_finite_math(LLVMBuilderRef builder, LLVMValueRef instruction) {
  const LLVMFastMathFlags finite = LLVMFastMathNoNaNs | LLVMFastMathNoInfs;
  LLVMFastMathFlags flags = fast_math_flags(instruction);
  if (!(flags & finite) || !ir_operand_count(instruction))
    return;
  LLVMPositionBuilderBefore(builder, instruction);
  LLVMValueRef rebuilt = build_without_flags(builder, instruction);
  if (LLVMIsAInstruction(rebuilt))
    LLVMSetFastMathFlags(rebuilt, flags & ~finite);
  instruction_supersede(instruction, rebuilt);
}

void instruction_drop_poison_flags(LLVMBuilderRef builder, LLVMValueRef instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  if (can_wrap(opcode)) {
    LLVMSetNSW(instruction, false);
    LLVMSetNUW(instruction, false);
  } else if (can_be_exact(opcode)) {
    LLVMSetExact(instruction, false);
  } else if (opcode == LLVMOr) {
    LLVMSetIsDisjoint(instruction, false);
  } else if (opcode == LLVMZExt || opcode == LLVMUIToFP) {
    LLVMSetNNeg(instruction, false);
  } else if (opcode == LLVMGetElementPtr) {
    LLVMGEPSetNoWrapFlags(instruction, 0);
  } else if (opcode == LLVMICmp) {
    ir_drop_same_sign(instruction);
  } else {
    drop_finite_math(builder, instruction);
  }
}
