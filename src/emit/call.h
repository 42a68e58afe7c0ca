// Emits one call of a hook, as its signature dictates.
#ifndef EMIT_CALL_H
#define EMIT_CALL_H

#include "emit/emitter.h"

// A value that stands in for the fact of one role.
typedef struct {
  Role role;
  LLVMValueRef value;
} Override;

// Calls the hook at the insertion point, and applies what it replaces. Returns the call.
LLVMValueRef emit_call(Emitter *emitter, const Site *site, const Override *overrides, size_t count);

#endif
