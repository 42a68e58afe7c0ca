// If a scope's only way out is one `return`, `goto`, `break` or `continue`, clang merges the
// scope's clean-up into the code before. That erases the jump, and so its line. Only the source has
// it.
#ifndef PLAN_ERASED_JUMPS_H
#define PLAN_ERASED_JUMPS_H

#include "ir/locations.h"

#define JUMP_WORDS "break continue goto return"

// Maps each call of such a clean-up to the line of its jump. Where the source leaves doubt about
// which jump that is, the call is left out.
Map erased_jumps_find(Locator *locator, LLVMValueRef function, const Map *ordinary_blocks);

#endif
