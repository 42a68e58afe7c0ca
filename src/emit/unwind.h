// exit_on_unwind: leads every exception that leaves a function through a `resume`.
#ifndef EMIT_UNWIND_H
#define EMIT_UNWIND_H

#include "ir/target.h"
#include "support/map.h"

// Appends a block that holds a cleanup landingpad and a resume.
LLVMBasicBlockRef unwind_add_pad(LLVMBuilderRef builder, LLVMValueRef function);
// Makes the calls that can throw unwind to `pad`, and the other landing pads run for any exception.
// The calls that `jumps` holds are left alone, since the function has ended before them.
void unwind_redirect(LLVMBuilderRef builder, LLVMValueRef function, LLVMBasicBlockRef pad,
                     const Map *jumps);

#endif
