#include "plan/unwind.h"

#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/instructions.h"
#include "ir/types.h"
#include "plan/select.h"

// The exit hook has already run when a musttail call throws.
bool unwind_can_start_at(LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) && !*called_intrinsic(instruction) &&
         !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)) &&
         !call_must_precede_return(instruction) &&
         !attribute_is_set(instruction, ON_FUNCTION, "nounwind");
}

bool unwind_can_leave(const Target *target, LLVMValueRef function) {
  if (target->is_gpu || attribute_is_set(function, ON_FUNCTION, "nounwind"))
    return false;
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (LLVMIsAInvokeInst(instruction) || unwind_can_start_at(instruction))
        return true;
  return false;
}

// All the landing pads of a function are of one type.
LLVMTypeRef unwind_exception_type(LLVMValueRef function) {
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block)
      if (LLVMIsALandingPadInst(instruction))
        return LLVMTypeOf(instruction);
  LLVMContextRef context = ir_context_of(function);
  LLVMTypeRef members[] = {LLVMPointerTypeInContext(context, 0), LLVMInt32TypeInContext(context)};
  return LLVMStructTypeInContext(context, members, COUNT_OF(members), false);
}

const char *unwind_obstacle(const Target *target, LLVMValueRef function) {
  if (function_is_unsplit_coroutine(function))
    return "an exception may leave a coroutine long after it first returned";
  if (strstr(target->triple, "-msvc") || string_starts_with(target->triple, "wasm") ||
      cfg_uses_funclets(function))
    return "exit_on_unwind does not support funclets";
  if (!type_is(unwind_exception_type(function), LLVMStructTypeKind))
    return "its landing pads yield nothing that can be resumed";
  return NULL;
}
