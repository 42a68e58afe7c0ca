#include "link/unwindable.h"

#include "abi/kit.h"
#include "ir/attributes.h"
#include "ir/instructions.h"

void unwindable_add_tables(LLVMModuleRef module) {
  enum { AT_EVERY_INSTRUCTION = 2 };
  LLVMAttributeRef tables = LLVMCreateEnumAttribute(
      LLVMGetModuleContext(module), attribute_kind("uwtable"), AT_EVERY_INSTRUCTION);
  FOR_EACH_FUNCTION (function, module)
    if (!LLVMIsDeclaration(function) && !attribute_is_set(function, ON_FUNCTION, "naked"))
      attributes_attach(function, ON_FUNCTION, tables);
}

// Two calls that were merged into one would have neither's line.
static void keep_calls(LLVMValueRef function) {
  FOR_EACH_BLOCK (block, function)
    FOR_EACH_INSTRUCTION (instruction, block) {
      LLVMValueRef callee =
          LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
      if (!callee || LLVMIsDeclaration(callee) || call_must_precede_return(instruction))
        continue;
      LLVMSetTailCallKind(instruction, LLVMTailCallKindNoTail);
      attribute_add(instruction, ON_FUNCTION, "nomerge");
    }
}

void unwindable_gather_tool(LLVMModuleRef runtime) {
  FOR_EACH_FUNCTION (function, runtime) {
    const char *section = LLVMGetSection(function);
    if (!LLVMIsDeclaration(function) && (!section || !*section))
      LLVMSetSection(function, KIT_CODE_SECTION);
    keep_calls(function);
  }
}

LLVMValueRef unwindable_bound(LLVMModuleRef runtime, const char *end) {
  char *name = string_format("__%s_" KIT_CODE_SECTION, end);
  LLVMValueRef bound =
      LLVMAddGlobal(runtime, LLVMInt8TypeInContext(LLVMGetModuleContext(runtime)), name);
  // All of the tool's code may have been inlined.
  LLVMSetLinkage(bound, LLVMExternalWeakLinkage);
  LLVMSetVisibility(bound, LLVMHiddenVisibility);
  free(name);
  return bound;
}
