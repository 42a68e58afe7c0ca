// Carries out a plan.
#ifndef EMIT_EMIT_H
#define EMIT_EMIT_H

#include "emit/emitter.h"

void emit_plan(Emitter *emitter);

// Whether the module was instrumented with this prefix before; with null, with any prefix.
bool module_is_instrumented(LLVMModuleRef module, const char *prefix);

#endif
