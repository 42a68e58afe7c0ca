// Recovers C prototypes from a runtime's IR.
#ifndef LINK_INSPECT_H
#define LINK_INSPECT_H

#include "config/prototype.h"
#include "ir/llvm.h"

// Appends those of the functions that `module` defines for others. `file` must outlive them.
void inspect_prototypes(LLVMModuleRef module, const char *file, Prototypes *prototypes);

#endif
