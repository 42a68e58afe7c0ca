// Everything that differs between the supported versions of LLVM.
#ifndef IR_COMPAT_H
#define IR_COMPAT_H

#include "ir/llvm.h"

unsigned ir_llvm_major_version(void);

// Parses bitcode or text, which must be followed by a NUL. On failure returns null and a message
// for LLVMDisposeMessage.
LLVMModuleRef ir_parse(LLVMContextRef context, const char *name, const char *bytes, size_t length,
                       char **message);

bool ir_has_same_sign(LLVMValueRef icmp);
void ir_drop_same_sign(LLVMValueRef icmp);

// An atomic add among the threads of `scope`. LLVM 19 knows only "singlethread" and all threads.
LLVMValueRef ir_build_relaxed_add(LLVMBuilderRef builder, LLVMValueRef address, LLVMValueRef amount,
                                  const char *scope);

// A DILocalVariable, as a value, and what a debug record says that it is or where it lives. That is
// null if it is not simply one value.
typedef struct {
  LLVMValueRef variable, value;
  bool is_address;
} DebugBinding;

typedef VECTOR(DebugBinding) DebugBindings;

void ir_collect_debug_bindings(LLVMValueRef function, DebugBindings *bindings);
// Among the operands of a derived or composite DIType. A composite's members follow it.
unsigned ir_base_type_position(void);

// The cases are numbered from 1, as their successors are.
LLVMValueRef ir_case_value(LLVMValueRef choice, unsigned successor);

#endif
