#include "ir/promote.h"

#include "ir/attributes.h"
#include "ir/globals.h"
#include "ir/module.h"

// The compiler's headers wrap the processor's instructions in functions with no debug info, so that
// those count as the caller's.
static bool is_instruction_wrapper(LLVMValueRef function) {
  return global_is_local(function) && !LLVMGetSubprogram(function);
}

// Hooks are to see the same at -O0, where passes would pass over every function.
void promote_locals(LLVMModuleRef module) {
  if (LLVMGetNamedMetadataNumOperands(module, "llvm.dbg.cu"))
    ir_module_inline_some(module, is_instruction_wrapper);
  Values unoptimised = {0};
  FOR_EACH_FUNCTION (function, module)
    if (attribute_is_set(function, ON_FUNCTION, "optnone")) {
      attribute_remove(function, ON_FUNCTION, "optnone");
      vector_push(&unoptimised, function);
    }
  ir_module_run_passes(module, "function(sroa<preserve-cfg>)");
  FOR_EACH (function, &unoptimised)
    attribute_add(*function, ON_FUNCTION, "optnone");
  vector_finish(&unoptimised);
}
