// Calls that are made only under a condition.
#ifndef EMIT_GUARDS_H
#define EMIT_GUARDS_H

#include "emit/emitter.h"

// What has just been emitted ends in the call of a hook, which returns nothing and is to be
// inlined. The call is then made only if the i1 has this value.
void guard_last_call(Emitter *emitter, LLVMValueRef condition, bool value);

#endif
