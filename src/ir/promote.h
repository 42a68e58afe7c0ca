#ifndef IR_PROMOTE_H
#define IR_PROMOTE_H

#include "ir/llvm.h"

// Puts the locals of unoptimised code into registers, and leaves every branch, call and operation
// as it is.
void promote_locals(LLVMModuleRef module);

#endif
