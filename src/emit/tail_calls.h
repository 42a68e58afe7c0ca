// Keeps the stack from growing where the plain program jumps to a function in place of calling it.
//
// Such a call gets a copy of the way to its function's return, with the hooks moved in front of the
// call. Hooks that only count always take that copy. For others the order matters, so the call
// stays a call until the thread has many such calls open.
#ifndef EMIT_TAIL_CALLS_H
#define EMIT_TAIL_CALLS_H

#include "emit/emitter.h"
#include "plan/tails.h"

// Once all hooks are in the current function. `originals` are the program's instructions, and gets
// their copies too.
void tail_calls_restore(Emitter *emitter, const Tails *tails, Values *originals);

// Whether the function is to stay on the stack during its tail calls, as far as that is safe.
bool tail_callers_are_kept(const Plan *plan, size_t function_index);

#endif
