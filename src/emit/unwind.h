// exit_on_unwind: leads every exception that leaves a function through a `resume`.
#ifndef EMIT_UNWIND_H
#define EMIT_UNWIND_H

#include "ir/target.h"

// Appends a block that holds a cleanup landingpad and a resume.
LLVMBasicBlockRef unwind_add_pad(LLVMBuilderRef builder, LLVMValueRef function);
// Makes the calls that can throw unwind to `pad`, and the other landing pads run for any exception.
void unwind_redirect(LLVMBuilderRef builder, LLVMValueRef function, LLVMBasicBlockRef pad);

#endif
