#include "plan/ifuncs.h"

#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"

// What resolvers ask the processor's features of, in the C library and the compiler's.
static bool is_of_system(LLVMValueRef function) {
  return string_is_one_of(ir_name(function),
                          "getauxval __getauxval __cpu_indicator_init "
                          "__init_cpu_features_resolver __init_riscv_feature_bits");
}

static bool may_have_foreign_hooks(LLVMValueRef callee) {
  if (!LLVMIsAFunction(callee))
    return !LLVMIsAInlineAsm(callee);
  return !global_is_sole_definition(callee) && !LLVMGetIntrinsicID(callee) && !is_of_system(callee);
}

// The function, and all that it calls as far as the module tells. The caller finishes the list.
static Values reach_of(LLVMValueRef start) {
  Values reach = {0};
  Map seen = {0};
  vector_push(&reach, start);
  for (size_t i = 0; i < reach.count; i++) {
    LLVMValueRef function = LLVMIsAFunction(reach.items[i]);
    if (!function)
      continue;
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (instruction, block) {
        LLVMValueRef callee = instruction_is_call(instruction)
                                  ? constant_without_casts(LLVMGetCalledValue(instruction))
                                  : NULL;
        if (callee && !map_get(&seen, callee)) {
          map_put(&seen, callee, callee);
          vector_push(&reach, callee);
        }
      }
  }
  map_finish(&seen);
  return reach;
}

static void scan_ifunc(Plan *plan, LLVMValueRef ifunc, LLVMValueRef resolver) {
  Values reach = reach_of(resolver);
  bool calls_out = false;
  // The resolver itself may be inline, since the linker takes the ifunc along with it.
  FOR_EACH (callee, &reach)
    calls_out |= *callee != resolver && may_have_foreign_hooks(*callee);
  if (calls_out && plan->target.is_elf && plan->target.processor != PROCESSOR_OTHER) {
    vector_push(&plan->deferred_ifuncs, ifunc);
  } else {
    FOR_EACH (function, &reach)
      map_put(&plan->run_by_loader, *function, *function);
    if (calls_out)
      vector_push(&plan->unsafe_resolvers, resolver);
  }
  vector_finish(&reach);
}

void ifuncs_scan(Plan *plan) {
  IR_FOR_EACH(LLVMValueRef, ifunc, LLVMGetFirstGlobalIFunc(plan->module), LLVMGetNextGlobalIFunc) {
    LLVMValueRef resolver = ifunc_resolver(ifunc);
    if (resolver && !attribute_string(resolver, DEFERRAL_ATTRIBUTE))
      scan_ifunc(plan, ifunc, resolver);
  }
}
