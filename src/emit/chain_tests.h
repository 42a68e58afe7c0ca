// The test at the end of a chain; see emit/chains.h.
//
// Its branch would keep a loop from being vectorised. So until the optimiser has run, it is a call
// of a declared function, which has forms for vectors and touches no memory of the program's.
#ifndef EMIT_CHAIN_TESTS_H
#define EMIT_CHAIN_TESTS_H

#include "emit/emitter.h"

bool chain_tests_can_test(LLVMTypeRef type);
// The struct in which a replay gets the inputs.
LLVMTypeRef chain_tests_layout(LLVMContextRef context, const Values *inputs);
// After `result`: unless it is finite, `replay` is to be called.
void chain_tests_add(Emitter *emitter, LLVMValueRef result, const Values *inputs,
                     LLVMValueRef replay);

// One of these ends the rewrite that has added tests, and the second a later one. Each returns
// whether the module had any. Completed tests are yet to be inlined.
bool chain_tests_postpone(LLVMModuleRef module);
bool chain_tests_complete(LLVMModuleRef module);

#endif
