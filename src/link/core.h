// Puts the runtime's core into a module. It was compiled when instrumentor was built, and goes in
// as bytes: the module then links with nothing else, and no compiler spends time on the core again.
// The linker keeps one copy for each executable or library.
#ifndef LINK_CORE_H
#define LINK_CORE_H

#include "ir/llvm.h"

// Does nothing unless the module uses a name that starts with CORE_PREFIX.
void core_link(LLVMModuleRef program, Strings *dependencies);

#endif
