#include "plan/ifuncs.h"

#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/instructions.h"

// The linker may take another module's copy of an inline or a weak function.
static bool is_sure_to_be_this_copy(LLVMValueRef function) {
  return !LLVMIsDeclaration(function) &&
         (global_is_local(function) || LLVMGetLinkage(function) == LLVMExternalLinkage);
}

// Reserved names are the compiler's, as in the resolvers of `target_clones`.
static bool is_never_instrumented(const Plan *plan, LLVMValueRef function) {
  return LLVMGetIntrinsicID(function) || string_starts_with(ir_name(function), "__") ||
         string_equals(ir_name(function), "getauxval") ||
         map_get(&plan->exempt_functions, function);
}

static bool may_have_foreign_hooks(const Plan *plan, LLVMValueRef callee) {
  return LLVMIsAFunction(callee)
             ? !is_sure_to_be_this_copy(callee) && !is_never_instrumented(plan, callee)
             : !LLVMIsAInlineAsm(callee);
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

// Only for these can LLVM make a stub that passes on arguments of any kind.
static bool can_defer(const Target *target) {
  return target->processor == PROCESSOR_X86_64 || target->processor == PROCESSOR_AARCH64;
}

static void scan_ifunc(Plan *plan, LLVMValueRef ifunc, LLVMValueRef resolver) {
  Values reach = reach_of(resolver);
  bool leaves = false;
  // Where the resolver itself is merged, the ifunc's symbol goes along with it.
  for (size_t i = 1; i < reach.count; i++)
    leaves |= may_have_foreign_hooks(plan, reach.items[i]);
  if (leaves && can_defer(&plan->target)) {
    vector_push(&plan->deferred_ifuncs, ifunc);
  } else {
    FOR_EACH (function, &reach)
      map_put(&plan->resolvers, *function, *function);
    if (leaves)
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
