#include "plan/libraries.h"

#include "ir/attributes.h"
#include "ir/demangle.h"
#include "ir/globals.h"
#include "ir/instructions.h"

#include <instrumentor/runtime.h>

// C++'s barriers, latches, semaphores and atomic waits are made of these.
static bool is_futex(LLVMValueRef call) {
  enum { FUTEX_WAITV = 449 };
  static const unsigned futex_numbers[] = {[PROCESSOR_X86_64] = 202,
                                           [PROCESSOR_I386] = 240,
                                           [PROCESSOR_AARCH64] = 98,
                                           [PROCESSOR_RISCV64] = 98};
  if (!string_equals(ir_name(LLVMGetCalledValue(call)), "syscall") ||
      !LLVMIsAConstantInt(LLVMGetOperand(call, 0)))
    return false;
  Target target = target_of(LLVMGetGlobalParent(ir_function_of(call)));
  uint64_t number = LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0));
  return target.is_linux && target.processor &&
         (number == futex_numbers[target.processor] || number == FUTEX_WAITV);
}

int libraries_categorize(Libraries *libraries, LLVMValueRef call) {
  LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
  // No hook would tell of the end of a musttail call.
  if (!callee || global_is_defined_here(callee) || LLVMGetIntrinsicID(callee) ||
      call_must_precede_return(call))
    return INSTRUMENTOR_CATEGORY_NONE;
  if (is_futex(call))
    return INSTRUMENTOR_CATEGORY_LOCK;
  int category = (int)(uintptr_t)map_get(&libraries->categories, callee) - 1;
  if (category < 0) {
    char *demangled = demangle(ir_name(callee));
    category = categorize(&libraries->categorizer, demangled ? demangled : ir_name(callee));
    free(demangled);
    if (category == INSTRUMENTOR_CATEGORY_LIBRARY &&
        attribute_is_set(callee, ON_FUNCTION, "noreturn"))
      category = INSTRUMENTOR_CATEGORY_NONE;
    map_put(&libraries->categories, callee, map_number((uint64_t)category + 1));
  }
  return category;
}

void libraries_finish(Libraries *libraries) {
  categorizer_finish(&libraries->categorizer);
  map_finish(&libraries->categories);
}
