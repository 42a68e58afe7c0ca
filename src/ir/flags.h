// What instructions promise about their operands: nsw, exact, nnan and the like.
#ifndef IR_FLAGS_H
#define IR_FLAGS_H

#include "ir/llvm.h"

// The flags of the numeric hook, or of the compare hook for a comparison.
int instruction_flags(LLVMValueRef instruction);
// Drops the flags that make a result poison. May put a new instruction in this one's place.
void instruction_drop_poison_flags(LLVMBuilderRef builder, LLVMValueRef instruction);

#endif
