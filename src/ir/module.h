// Reading, verifying, optimising and writing modules. Every failure here is fatal.
#ifndef IR_MODULE_H
#define IR_MODULE_H

#include "ir/llvm.h"

// The context reports LLVM's diagnostics as ours.
LLVMContextRef ir_context_create(void);
// For a look at bitcode that another program will complain of, if need be.
LLVMContextRef ir_context_create_silent(void);

// In a context of its own.
LLVMModuleRef ir_module_create_empty(const char *triple);
// Whether its code may go into a shared library.
bool ir_module_is_for_library(LLVMModuleRef module);
// Whether a module flag of that name is a number other than 0.
bool ir_module_flag_is_on(LLVMModuleRef module, const char *key);
// Without this, the debug info that is linked into a module that had none would be dropped.
void ir_module_allow_debug_info(LLVMModuleRef module);

// `contents` is untrusted bitcode or text. The result is not verified.
LLVMModuleRef ir_module_parse(LLVMContextRef context, const char *name, Text *contents);

// Reads only the head of the bitcode, and is null if that cannot be done. The caller frees it.
char *ir_bitcode_triple(const char *bytes, size_t length);

// Returns what the verifier found, and in which function, or null. The caller frees it.
char *ir_module_find_defect(LLVMModuleRef module);
// Blames the file called `name` for any defect.
void ir_module_verify_input(LLVMModuleRef module, const char *name);

// `pipeline` is as for `opt -passes=`.
void ir_module_run_passes(LLVMModuleRef module, const char *pipeline);
// Inlines those of the functions with `alwaysinline` that are chosen.
void ir_module_inline_some(LLVMModuleRef module, bool (*is_chosen)(LLVMValueRef function));

// Links `source` into `destination`, and disposes of it.
void ir_module_link(LLVMModuleRef destination, LLVMModuleRef source, const char *source_name);
// A copy in `context` that lacks the module flags, so that linking it leaves the destination's
// code model and relocation model alone.
LLVMModuleRef ir_module_copy_without_flags(LLVMModuleRef module, LLVMContextRef context);

// As bitcode, or as text.
Text ir_module_serialize(LLVMModuleRef module, bool as_text);

#endif
