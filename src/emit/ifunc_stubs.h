// The code between the callers of a deferred ifunc and its implementation. It cannot know their
// calling convention, so it keeps every register that an entry of the PLT would.
#ifndef EMIT_IFUNC_STUBS_H
#define EMIT_IFUNC_STUBS_H

#include "emit/emitter.h"

// Returns a function that jumps to wherever the variable `destination` points.
LLVMValueRef ifunc_add_stub(Emitter *emitter, LLVMValueRef ifunc, LLVMValueRef destination);
// Returns a function that calls `resolve`, and then jumps to the stub.
LLVMValueRef ifunc_add_first_call(Emitter *emitter, LLVMValueRef ifunc, LLVMValueRef resolve,
                                  LLVMValueRef stub);

#endif
