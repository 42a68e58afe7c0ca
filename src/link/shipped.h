// The tools, the companions and the core, as compiled for a module's target. They come built for
// this machine and for GPUs. For another processor they are built on demand, and cached.
#ifndef LINK_SHIPPED_H
#define LINK_SHIPPED_H

#include "ir/llvm.h"

// The caller frees these.
char *shipped_bitcode_path(const char *name, LLVMModuleRef program);
char *shipped_core_path(LLVMModuleRef program);
// An object file of rt/companions/early.c, compiled with these -D options.
char *shipped_early_path(LLVMModuleRef program, const Strings *definitions);

#endif
