#include "plan/objects.h"

#include "ir/instructions.h"

#include <instrumentor/runtime.h>

// The pointer that `value` is an offset or another view of, or null.
static LLVMValueRef derived_from(LLVMValueRef value) {
  static const char *const views[] = {"llvm.threadlocal.address", "llvm.ptrmask",
                                      "llvm.launder.invariant.group", "llvm.strip.invariant.group"};
  LLVMOpcode opcode =
      LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
  bool is_derived =
      opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast || opcode == LLVMBitCast;
  if (opcode == LLVMCall)
    FOR_EACH_IN_ARRAY (view, views)
      is_derived |= string_starts_with(called_intrinsic(value), *view);
  return is_derived ? LLVMGetOperand(value, 0) : NULL;
}

// Each link of a chain is remembered, so that a long chain is walked once.
LLVMValueRef underlying_object(Map *known, LLVMValueRef pointer) {
  Values chain = {0};
  LLVMValueRef object = pointer;
  for (LLVMValueRef parent; (parent = derived_from(object)); object = parent) {
    LLVMValueRef answer = map_get(known, object);
    if (answer) {
      object = answer;
      break;
    }
    // This also ends the walk on a cycle, which unverified IR may hold.
    map_put(known, object, object);
    vector_push(&chain, object);
  }
  FOR_EACH (link, &chain)
    map_put(known, *link, object);
  vector_finish(&chain);
  return object;
}

int object_kind(LLVMValueRef object) {
  if (LLVMIsAArgument(object))
    return INSTRUMENTOR_BASE_ARGUMENT;
  if (LLVMIsAGlobalValue(object))
    return INSTRUMENTOR_BASE_GLOBAL;
  return LLVMIsAInstruction(object) ? INSTRUMENTOR_BASE_INSTRUCTION : INSTRUMENTOR_BASE_OTHER;
}

const char *object_category(LLVMValueRef object) {
  if (!object)
    return "other";
  if (LLVMIsAAllocaInst(object))
    return "stack";
  if (LLVMIsAGlobalValue(object))
    return "global";
  return LLVMIsAArgument(object) ? "argument" : "other";
}
