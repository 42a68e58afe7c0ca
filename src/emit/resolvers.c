#include "emit/resolvers.h"

#include "abi/kit.h"
#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"

static void call_core(Emitter *emitter, const char *name) {
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(emitter->context), NULL, 0, false);
  emit_function_call(emitter, function_declare(emitter->module, name, type), NULL, 0);
  emitter_mark_emitted(emitter);
}

static void enclose(Emitter *emitter, LLVMValueRef resolver) {
  emitter_enter(emitter, resolver);
  emitter_go_to_entry(emitter);
  call_core(emitter, CORE_PREFIX "enter_resolver");
  FOR_EACH_BLOCK (block, resolver) {
    LLVMValueRef exit = LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block)),
                 last = exit ? LLVMGetPreviousInstruction(exit) : NULL;
    if (!exit)
      continue;
    emitter_go_before(emitter, last && call_must_precede_return(last) ? last : exit);
    call_core(emitter, CORE_PREFIX "leave_resolver");
  }
  emitter_leave(emitter);
}

void resolvers_tell_core(Emitter *emitter) {
  if (!plan_has_tools(emitter->plan) || emitter->target->is_gpu)
    return;
  Values resolvers = module_resolvers(emitter->module);
  FOR_EACH (resolver, &resolvers)
    if (!attribute_is_set(*resolver, ON_FUNCTION, "naked"))
      enclose(emitter, *resolver);
  vector_finish(&resolvers);
}
