// Code that the compiler has made up, and that coverage of the source must leave out.
#ifndef PLAN_MADE_UP_H
#define PLAN_MADE_UP_H

#include "plan/futures.h"

typedef enum {
  WRITTEN_FUNCTION,
  // The source has its lines, but within another function, as for a parallel region or a future.
  OUTLINED_FUNCTION,
  // An implicit constructor, a thunk, a derived trait's method and the like.
  MADE_UP_FUNCTION
} Authorship;

// What is known of the last function that was asked about. A zeroed one knows of none.
typedef struct {
  LLVMValueRef function;
  Authorship authorship;
  // Holds the blocks that do more than clean up while an exception passes.
  Map ordinary_blocks;
  FutureParts future;
  // See plan/erased_jumps.h. Only lines need them, so they are found when first asked for.
  Map erased_jumps;
  bool knows_erased_jumps;
} MadeUp;

Authorship function_authorship(MadeUp *known, Locator *locator, LLVMValueRef function);
bool block_only_unwinds(MadeUp *known, Locator *locator, LLVMBasicBlockRef block);
bool instruction_only_serves_future(MadeUp *known, Locator *locator, LLVMValueRef instruction);
// The line of the jump that clang has erased in front of this clean-up, or 0.
unsigned line_of_jump_before(MadeUp *known, Locator *locator, LLVMValueRef instruction);
void made_up_finish(MadeUp *known);

// The call with which the block begins a handler of exceptions, or null.
LLVMValueRef handler_beginning(LLVMBasicBlockRef block);
// With optimisation, clang notes where to go on from the end of each scope, and there jumps by
// that.
bool instruction_only_leaves_scope(LLVMValueRef instruction);
// As that of a `break` or a `return` does, in a scope that has something to clean up.
bool jump_leaves_scope_early(LLVMValueRef jump);
bool function_is_of_rust(LLVMValueRef function);
bool name_has_one_of(const char *name, const char *const *parts, size_t count);
// The name of the first function that the block calls, other than an intrinsic; or "".
const char *first_callee_in(LLVMBasicBlockRef block);

#endif
