// If a scope's only way out is a `return`, `goto`, `break` or `continue` at its end, clang merges
// the scope's clean-up into the code before. That erases the jump, and so its line. Only the source
// tells.
#ifndef PLAN_ERASED_JUMPS_H
#define PLAN_ERASED_JUMPS_H

#include "ir/locations.h"

// The line of the erased jump that has led to this instruction, or 0.
unsigned erased_jump_before(Locator *locator, LLVMValueRef instruction);

#endif
