// Finds x += y and its like: a load whose value goes only back to its address, through operations
// of one kind whose order does not matter.
#ifndef PLAN_UPDATES_H
#define PLAN_UPDATES_H

#include "ir/llvm.h"

#include <stdbool.h>

// Whether it is the load or the store of one.
bool access_is_update(LLVMValueRef access);

#endif
