#include "emit/unwind.h"

#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/instructions.h"
#include "ir/types.h"
#include "plan/select.h"

// The exit hook has already run when a musttail call throws.
static bool is_call_that_throws(LLVMValueRef instruction) {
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
      if (LLVMIsAInvokeInst(instruction) || is_call_that_throws(instruction))
        return true;
  return false;
}

// All the landing pads of a function are of one type.
static LLVMTypeRef exception_type(LLVMValueRef function) {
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
  if (!type_is(exception_type(function), LLVMStructTypeKind))
    return "its landing pads yield nothing that can be resumed";
  return NULL;
}

// Functions with different personalities cannot be inlined into each other, so the module's own
// is preferred. The C personality runs cleanups for any language's exception.
static LLVMValueRef personality_for(LLVMModuleRef module) {
  static const char *const names[] = {"__gxx_personality_v0", "__gxx_personality_seh0",
                                      "rust_eh_personality", "__gcc_personality_v0",
                                      "__gcc_personality_seh0"};
  FOR_EACH_IN_ARRAY (name, names)
    if (LLVMGetNamedFunction(module, *name))
      return LLVMGetNamedFunction(module, *name);
  bool is_seh = strstr(LLVMGetTarget(module), "64-") && strstr(LLVMGetTarget(module), "-windows");
  LLVMTypeRef i32 = LLVMInt32TypeInContext(LLVMGetModuleContext(module));
  return LLVMAddFunction(module, is_seh ? "__gcc_personality_seh0" : "__gcc_personality_v0",
                         LLVMFunctionType(i32, NULL, 0, true));
}

LLVMBasicBlockRef unwind_add_pad(LLVMBuilderRef builder, LLVMValueRef function) {
  if (!LLVMHasPersonalityFn(function))
    LLVMSetPersonalityFn(function, personality_for(LLVMGetGlobalParent(function)));
  LLVMTypeRef type = exception_type(function);
  LLVMBasicBlockRef pad =
      LLVMAppendBasicBlockInContext(ir_context_of(function), function, "instrumentor.unwind");
  LLVMPositionBuilderAtEnd(builder, pad);
  LLVMSetCurrentDebugLocation2(builder, NULL);
  LLVMValueRef exception = LLVMBuildLandingPad(builder, type, NULL, 0, "");
  LLVMSetCleanup(exception, true);
  LLVMBuildResume(builder, exception);
  return pad;
}

void unwind_redirect(LLVMBuilderRef builder, LLVMValueRef function, LLVMBasicBlockRef pad) {
  Values calls = {0};
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block) {
      // Without this, the unwinder skips a pad none of whose clauses match.
      if (LLVMIsALandingPadInst(instruction))
        LLVMSetCleanup(instruction, true);
      else if (is_call_that_throws(instruction))
        vector_push(&calls, instruction);
    }
  FOR_EACH (call, &calls)
    cfg_convert_to_invoke(builder, *call, pad);
  vector_finish(&calls);
}
