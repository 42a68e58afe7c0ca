#include "emit/resolvers.h"

#include "abi/kit.h"
#include "ir/attributes.h"
#include "ir/globals.h"

void resolvers_call_core_first(Emitter *emitter) {
  if (!plan_has_tools(emitter->plan) || emitter->target->is_gpu)
    return;
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(emitter->context), NULL, 0, false);
  Values resolvers = module_resolvers(emitter->module);
  FOR_EACH (resolver, &resolvers) {
    if (attribute_is_set(*resolver, ON_FUNCTION, "naked"))
      continue;
    emitter_enter(emitter, *resolver);
    emitter_go_to_entry(emitter);
    emit_function_call(
        emitter, function_declare(emitter->module, CORE_PREFIX "before_resolver", type), NULL, 0);
    emitter_mark_emitted(emitter);
    emitter_leave(emitter);
  }
  vector_finish(&resolvers);
}
