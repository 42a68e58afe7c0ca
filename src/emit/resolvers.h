// Makes it safe for an ifunc resolver to call code that a tool has instrumented in another module.
#ifndef EMIT_RESOLVERS_H
#define EMIT_RESOLVERS_H

#include "emit/emitter.h"

void resolvers_tell_core(Emitter *emitter);

#endif
