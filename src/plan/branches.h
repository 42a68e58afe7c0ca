// The source's own branches. A compiler adds others, and makes some with no jump.
#ifndef PLAN_BRANCHES_H
#define PLAN_BRANCHES_H

#include "ir/llvm.h"

// The condition of a branch that has no jump of its own, or null. The instruction is a select, or
// the jump that follows the last operand of && or ||.
LLVMValueRef condition_without_jump(LLVMValueRef instruction);
// For a br or a switch.
bool branch_is_in_source(LLVMValueRef choice);
// The instruction with the line on which the branch's condition begins.
LLVMValueRef branch_beginning(LLVMValueRef branch);
// Rust drops a value at the brace that ends its scope, on each way out. The brace's line has run
// even if one of those ways has not.
bool instruction_is_of_drop(LLVMValueRef instruction);
// Such a failure has the first line of its `assert!`, which has run even if it has not.
bool instruction_fails_rust_assertion(LLVMValueRef instruction);

// The block in which a coroutine suspends, if `jump` is the test of await_ready before it.
LLVMBasicBlockRef suspension_after(LLVMValueRef jump);

#endif
