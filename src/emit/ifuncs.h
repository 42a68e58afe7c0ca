// Makes the resolvers that plan/ifuncs.h has chosen wait until hooks can run.
#ifndef EMIT_IFUNCS_H
#define EMIT_IFUNCS_H

#include "emit/emitter.h"

void ifuncs_defer(Emitter *emitter);

#endif
