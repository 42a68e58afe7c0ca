// The option skip_finite_results: one test stands for the post hooks of a chain of arithmetic.
//
// In a chain, each value has one use, which passes on a NaN or an infinity. So all were finite if
// the last is. If it is not, a function of its own, the replay, works the chain out again, with the
// hooks.
#ifndef EMIT_CHAINS_H
#define EMIT_CHAINS_H

#include "emit/emitter.h"

// Before the function at this position is entered. Adds to `replayed` the events that now have
// their hooks.
void chains_emit(Emitter *emitter, Run *run, size_t function, Map *replayed);

#endif
