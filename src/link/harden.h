// Gives the functions that a rewrite has added the protection that the program is built with.
#ifndef LINK_HARDEN_H
#define LINK_HARDEN_H

#include "ir/llvm.h"

void harden_added_functions(LLVMModuleRef program);

#endif
