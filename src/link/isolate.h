// Tells the optimiser that the program's own accesses cannot touch a runtime's private variables.
// Without that, any store through a char pointer keeps a counter from being held in a register.
#ifndef LINK_ISOLATE_H
#define LINK_ISOLATE_H

#include "ir/llvm.h"

// Before the runtime is shared: marks its static variables whose address goes nowhere.
void isolate_mark_variables(LLVMModuleRef runtime);
// Once the hooks are inlined: puts those accesses, and all the others, in separate scopes.
void isolate_accesses(LLVMModuleRef program);

#endif
