// Moves the program's values into the forms that hooks take, and back.
#ifndef EMIT_MARSHAL_H
#define EMIT_MARSHAL_H

#include "emit/emitter.h"

// The fact's value, computed if need be, and neither poison nor undef.
LLVMValueRef marshal_value(Emitter *emitter, const Site *site, const Fact *fact);

// A scalar's bits, zero-extended or truncated to the integer type `type`, and the reverse.
LLVMValueRef marshal_to_bits(Emitter *emitter, LLVMValueRef scalar, LLVMTypeRef type);
LLVMValueRef marshal_from_bits(Emitter *emitter, LLVMValueRef bits, LLVMTypeRef type);
// To address space 0.
LLVMValueRef marshal_to_pointer(Emitter *emitter, LLVMValueRef pointer);

// A scratch slot of at least 8 bytes that holds the value, a narrow one widened to an i64.
LLVMValueRef marshal_to_slot(Emitter *emitter, LLVMValueRef value);
LLVMValueRef marshal_from_slot(Emitter *emitter, LLVMValueRef slot, LLVMTypeRef type);

#endif
