// The test is in a function of its own, so that blocks are split only once all hooks are in.
#include "emit/guards.h"

#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"

// It takes the hook's arguments, and then the condition.
static LLVMValueRef add_guard(Emitter *emitter, LLVMValueRef hook) {
  unsigned count = LLVMCountParams(hook);
  LLVMTypeRef *types = allocate(count + 1, sizeof *types);
  LLVMGetParamTypes(LLVMGlobalGetValueType(hook), types);
  types[count] = LLVMInt1TypeInContext(emitter->context);
  LLVMValueRef guard = function_add_internal(emitter->module, types, count + 1),
               *arguments = allocate(count + 1, sizeof *arguments);
  global_rename(emitter->target, guard, "%sguard", emitter->prefix);
  function_adopt_fewest_features(guard);
  attribute_add(guard, ON_FUNCTION, "alwaysinline");
  attribute_add(guard, ON_FUNCTION, "disable_sanitizer_instrumentation");
  LLVMGetParams(guard, arguments);

  LLVMBuilderRef builder = LLVMCreateBuilderInContext(emitter->context);
  LLVMPositionBuilderAtEnd(builder, LLVMGetEntryBasicBlock(guard));
  LLVMBasicBlockRef leaving = build_if(builder, arguments[count]);
  LLVMBuildCall2(builder, LLVMGlobalGetValueType(hook), hook, arguments, count, "");
  LLVMBuildBr(builder, leaving);
  LLVMPositionBuilderAtEnd(builder, leaving);
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
  mark_body(guard);
  free(types);
  free(arguments);
  return guard;
}

void guard_last_call(Emitter *emitter, LLVMValueRef condition, bool value) {
  LLVMValueRef call = emitter_last_instruction(emitter), hook = LLVMGetCalledValue(call);
  if (!map_get(&emitter->guards, hook))
    map_put(&emitter->guards, hook, add_guard(emitter, hook));
  Values arguments = {0};
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    vector_push(&arguments, LLVMGetOperand(call, i));
  condition = LLVMBuildFreeze(emitter->builder, condition, "");
  vector_push(&arguments, value ? condition : LLVMBuildNot(emitter->builder, condition, ""));
  emit_function_call(emitter, map_get(&emitter->guards, hook), arguments.items,
                     (unsigned)arguments.count);
  LLVMInstructionEraseFromParent(call);
  vector_finish(&arguments);
}
