#include "link/harden.h"

#include "ir/attributes.h"
#include "ir/module.h"

// On AArch64 the module's flags mark the object file as protected, but each function's attributes
// decide its code. On x86 the flags do both.
void harden_added_functions(LLVMModuleRef program) {
  static const struct {
    const char *flag, *attribute, *value;
  } protections[] = {
      {"branch-target-enforcement", "branch-target-enforcement", ""},
      {"sign-return-address", "sign-return-address", "non-leaf"},
      {"sign-return-address-with-bkey", "sign-return-address-key", "b_key"},
      {"guarded-control-stack", "guarded-control-stack", ""},
  };
  FOR_EACH_IN_ARRAY (protection, protections) {
    if (!ir_module_flag_is_on(program, protection->flag))
      continue;
    FOR_EACH_FUNCTION (function, program)
      if (!LLVMIsDeclaration(function) && !attribute_string(function, protection->attribute) &&
          attribute_is_set(function, ON_FUNCTION, "disable_sanitizer_instrumentation"))
        LLVMAddTargetDependentFunctionAttr(function, protection->attribute, protection->value);
  }
}
