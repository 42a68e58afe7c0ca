#include "ir/promote.h"

#include "ir/attributes.h"
#include "ir/module.h"

// Hooks are to see the same at -O0, where passes would pass over every function.
void promote_locals(LLVMModuleRef module) {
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
