// A comparison that only decides what is stored in one place, in each form that front ends give
// that: a select, the two arms of ?:, and an `if` around an assignment.
#ifndef PLAN_CHOICES_H
#define PLAN_CHOICES_H

#include "ir/llvm.h"

typedef struct {
  // Null if there is no such choice.
  LLVMValueRef store;
  // The last is null if the place then stays as it is.
  LLVMValueRef if_true, if_false;
} Choice;

Choice choice_by(LLVMValueRef comparison);
// The only comparison of whose choice this load or store can be a part, or null.
LLVMValueRef choice_comparison_near(LLVMValueRef access);

#endif
