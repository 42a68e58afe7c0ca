// Finds x += y and its like: a load whose value goes only back to its address, through operations
// of one kind whose order does not matter. To keep the greater or the lesser of x and y is one.
#ifndef PLAN_UPDATES_H
#define PLAN_UPDATES_H

#include "ir/llvm.h"

// 0 unless it is the load or the store of one. Those that combine in the same way have the same
// number.
unsigned access_update_kind(LLVMValueRef access);

#endif
