// The code that works out how many bytes a call of the C library reads or writes.
#ifndef EMIT_EXTENTS_H
#define EMIT_EXTENTS_H

#include "catalog/library_accesses.h"
#include "emit/emitter.h"

// The rule's extent is EXTENT_NONE unless the call is known to access that operand.
AccessRule extent_rule(LLVMValueRef call, unsigned operand);
// An i64. If the rule needs the call's result, the builder must stand after the call.
LLVMValueRef extent_build(Emitter *emitter, LLVMValueRef call, unsigned operand, AccessRule rule);

#endif
