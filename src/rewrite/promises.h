// Withdraws what the IR promises the optimiser, where hooks make it untrue.
#ifndef REWRITE_PROMISES_H
#define REWRITE_PROMISES_H

#include "rewrite/emitter.h"

// Effects and replaced values cross functions and modules, so this covers every function,
// declaration and call, whether it was instrumented or not.
void promises_withdraw(Emitter *emitter);

#endif
