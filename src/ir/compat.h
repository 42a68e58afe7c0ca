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

// Appends the DILocalVariables, as values, that the function's debug records describe.
void ir_collect_debug_variables(LLVMValueRef function, Values *variables);

#endif
