// GNU C's `case 1 ... 9:` is one way of its switch. Clang makes a case for each value of a short
// range, and for each long one a test on the way to the default.
#ifndef PLAN_CASE_RANGES_H
#define PLAN_CASE_RANGES_H

#include "ir/locations.h"

bool block_tests_case_range(LLVMBasicBlockRef block);
// The switch that leads to such a block.
LLVMValueRef switch_before_case_range(LLVMBasicBlockRef block);
// Of a switch: the first successor in the same short range, or else `successor` itself.
unsigned case_range_start(Locator *locator, LLVMValueRef choice, unsigned successor);

#endif
