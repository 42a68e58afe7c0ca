#ifndef IR_LAYOUT_H
#define IR_LAYOUT_H

#include "ir/llvm.h"

// A module without a data layout gets its target's when it is compiled, and sizes computed without
// one would then be wrong. This gives it that layout now, if the target is known.
void layout_complete(LLVMModuleRef module);

#endif
