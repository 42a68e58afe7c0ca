// Carries out a plan.
#ifndef EMIT_EMIT_H
#define EMIT_EMIT_H

#include "emit/emitter.h"

void emit_plan(Emitter *emitter, bool is_optimised_next);

#endif
