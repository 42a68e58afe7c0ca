// Values that the compiler must still be able to work out for itself, and so are never replaced.
#ifndef PLAN_PINS_H
#define PLAN_PINS_H

#include "ir/llvm.h"
#include "support/map.h"

// Maps each such instruction to the reason. For a branch, it is the condition that must stay.
void pins_find(LLVMModuleRef module, Map *pins);

#endif
