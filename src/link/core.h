// Puts the runtime's core into a module, with its variables, its imports and the note by which its
// copies find each other. The linker keeps one copy for each executable or library.
#ifndef LINK_CORE_H
#define LINK_CORE_H

#include "ir/llvm.h"

// Whether the module uses a function whose name starts with CORE_PREFIX.
bool core_is_mentioned(LLVMModuleRef module);
// Does nothing unless the core is mentioned.
void core_link(LLVMModuleRef program, Strings *dependencies);

#endif
