// A comparison that does nothing but pick what is stored in one place. Front ends give that three
// forms: a select, the two arms of ?:, and an `if` around an assignment.
#ifndef PLAN_PICKS_H
#define PLAN_PICKS_H

#include "ir/llvm.h"

typedef struct {
  // Null if the comparison makes no pick.
  LLVMValueRef store;
  // The last is null if the place then stays as it is.
  LLVMValueRef if_true, if_false;
} Pick;

Pick pick_by(LLVMValueRef comparison);
// If this load or store is a part of a pick, this is its comparison. Otherwise it is any, or null.
LLVMValueRef pick_comparison_near(LLVMValueRef access);

#endif
