#ifndef IR_OPENMP_LINES_H
#define IR_OPENMP_LINES_H

#include "ir/llvm.h"

// Clang gives no line to the call that enters `target data`, so its time would be on none. This
// gives it the one that it tells OpenMP's library of.
void openmp_add_missing_lines(LLVMModuleRef module);

#endif
