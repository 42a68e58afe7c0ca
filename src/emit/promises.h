// Withdraws what the IR promises the optimiser, where hooks make it untrue. Effects and replaced
// values cross functions and modules, so this is for every function, declaration and call, whether
// it is instrumented or not.
#ifndef EMIT_PROMISES_H
#define EMIT_PROMISES_H

#include "ir/attributes.h"

typedef struct {
  LLVMBuilderRef builder;
  bool values_are_replaced;
  // Indexed by attribute kind.
  bool *is_stale;
  VECTOR(unsigned) stale_metadata;
  Attributes scratch;
} Promises;

void promises_init(Promises *promises, LLVMContextRef context, bool values_are_replaced);
void promises_withdraw_from_function(Promises *promises, LLVMValueRef function);
// May erase the instruction, or put another in its place.
void promises_withdraw_from_instruction(Promises *promises, LLVMValueRef instruction);
void promises_finish(Promises *promises);

#endif
