#include "link/site_use.h"

#include "catalog/options.h"
#include "ir/attributes.h"
#include "ir/instructions.h"
#include "ir/types.h"

#include <instrumentor/runtime.h>

static bool is_place_in_details(const Target *target, LLVMValueRef gep) {
  // The optimiser may load several fields at once, from the place of the first.
  enum { FIRST = offsetof(struct instrumentor_site, flags) };
  uint64_t offset = 0;
  return gep_add_offset(target, gep, &offset) && offset >= FIRST &&
         offset < sizeof(struct instrumentor_site);
}

// Clang says of the C library's functions that they free nothing, and none of those knows of sites.
// A copy of a whole site is a call of an intrinsic.
static bool passes_site_out(LLVMValueRef call) {
  LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
  if (string_starts_with(called_intrinsic(call), "llvm.memcpy"))
    return true;
  if (callee &&
      (!LLVMIsDeclaration(callee) || string_starts_with(ir_name(callee), DEFAULT_PREFIX) ||
       attribute_is_set(callee, ON_FUNCTION, "nofree")))
    return false;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    if (type_is(LLVMTypeOf(LLVMGetOperand(call, i)), LLVMPointerTypeKind) &&
        !LLVMIsConstant(LLVMGetOperand(call, i)))
      return true;
  return false;
}

bool module_may_read_site_details(LLVMModuleRef module) {
  Target target = target_of(module);
  if (LLVMPointerSize(target.layout) != sizeof(void *))
    return true;
  FOR_EACH_FUNCTION (function, module)
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (instruction, block)
        if (LLVMIsAGetElementPtrInst(instruction)
                ? is_place_in_details(&target, instruction)
                : instruction_is_call(instruction) && passes_site_out(instruction))
          return true;
  return false;
}
