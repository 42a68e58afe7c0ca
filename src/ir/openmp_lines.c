#include "ir/openmp_lines.h"

#include "ir/globals.h"
#include "ir/instructions.h"

// The first argument is an ident_t, whose last member is a text such as ";app.c;main;3;1;;".
static unsigned line_in_arguments(LLVMValueRef call) {
  enum { TEXT_MEMBER = 4 };
  LLVMValueRef ident = LLVMIsAGlobalVariable(LLVMGetOperand(call, 0)),
               members = ident ? LLVMGetInitializer(ident) : NULL;
  if (!members || ir_operand_count(members) <= TEXT_MEMBER)
    return 0;
  LLVMValueRef variable = LLVMIsAGlobalVariable(LLVMGetOperand(members, TEXT_MEMBER));
  const char *text = variable ? variable_string(variable) : NULL;
  Strings parts = strings_split(text ? text : "", ";");
  unsigned long line = parts.count > 2 ? strtoul(parts.items[parts.count - 2], NULL, 10) : 0;
  strings_finish(&parts);
  return (unsigned)line;
}

void openmp_add_missing_lines(LLVMModuleRef module) {
  LLVMValueRef entry = LLVMGetNamedFunction(module, "__tgt_target_data_begin_mapper");
  if (!entry)
    return;
  FOR_EACH_USE (use, entry) {
    LLVMValueRef call = LLVMGetUser(use);
    if (!instruction_is_call(call) || LLVMInstructionGetDebugLoc(call))
      continue;
    LLVMMetadataRef scope = LLVMGetSubprogram(ir_function_of(call));
    unsigned line = scope ? line_in_arguments(call) : 0;
    if (line)
      LLVMInstructionSetDebugLoc(
          call, LLVMDIBuilderCreateDebugLocation(ir_context_of(call), line, 0, scope, NULL));
  }
}
