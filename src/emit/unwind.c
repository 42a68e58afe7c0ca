#include "emit/unwind.h"

#include "ir/cfg.h"
#include "plan/unwind.h"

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
  LLVMTypeRef type = unwind_exception_type(function);
  LLVMBasicBlockRef pad =
      LLVMAppendBasicBlockInContext(ir_context_of(function), function, "instrumentor.unwind");
  LLVMPositionBuilderAtEnd(builder, pad);
  LLVMSetCurrentDebugLocation2(builder, NULL);
  LLVMValueRef exception = LLVMBuildLandingPad(builder, type, NULL, 0, "");
  LLVMSetCleanup(exception, true);
  LLVMBuildResume(builder, exception);
  return pad;
}

void unwind_redirect(LLVMBuilderRef builder, LLVMValueRef function, LLVMBasicBlockRef pad,
                     const Map *jumps) {
  Values calls = {0};
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block) {
      // Without this, the unwinder skips a pad none of whose clauses match.
      if (LLVMIsALandingPadInst(instruction))
        LLVMSetCleanup(instruction, true);
      else if (unwind_can_start_at(instruction) && !map_get(jumps, instruction))
        vector_push(&calls, instruction);
    }
  FOR_EACH (call, &calls)
    cfg_convert_to_invoke(builder, *call, pad);
  vector_finish(&calls);
}
