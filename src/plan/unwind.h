// How exceptions can leave a function.
#ifndef PLAN_UNWIND_H
#define PLAN_UNWIND_H

#include "ir/target.h"

// Whether this is a plain call that may throw.
bool unwind_can_start_at(LLVMValueRef instruction);
LLVMTypeRef unwind_exception_type(LLVMValueRef function);
// Whether an exception can leave the function without passing one of its own exits.
bool unwind_can_leave(const Target *target, LLVMValueRef function);
// Why it cannot be intercepted, or null.
const char *unwind_obstacle(const Target *target, LLVMValueRef function);

#endif
