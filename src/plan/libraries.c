#include "plan/libraries.h"

#include "ir/attributes.h"
#include "ir/demangle.h"
#include "ir/globals.h"
#include "ir/instructions.h"

#include <ctype.h>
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

// HIP's handle for a kernel has the kernel's name. CUDA's is a function that has this in its name.
#define STUB_MARK "__device_stub__"

char *libraries_launched_kernel(LLVMValueRef call) {
  const char *callee = ir_name(LLVMGetCalledValue(call));
  if ((!string_starts_with(callee, "hipLaunch") && !string_starts_with(callee, "cudaLaunch")) ||
      !strstr(callee, "Kernel") || !LLVMGetNumArgOperands(call) ||
      !LLVMIsAGlobalValue(LLVMGetOperand(call, 0)))
    return NULL;
  const char *handle = ir_name(LLVMGetOperand(call, 0)), *mark = strstr(handle, STUB_MARK);
  if (!mark || mark == handle)
    return string_copy(mark ? mark + strlen(STUB_MARK) : handle);
  // A mangled name has its length before it, and the name before that may end in digits too.
  const char *length = mark;
  while (isdigit((unsigned char)length[-1]) && strtoul(length - 1, NULL, 10) <= strlen(mark))
    length--;
  return string_format("%.*s%lu%s", (int)(length - handle), handle,
                       strtoul(length, NULL, 10) - strlen(STUB_MARK), mark + strlen(STUB_MARK));
}

void libraries_finish(Libraries *libraries) {
  categorizer_finish(&libraries->categorizer);
  map_finish(&libraries->categories);
}
