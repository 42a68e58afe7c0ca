// Carries out a plan.
#ifndef EMIT_EMIT_H
#define EMIT_EMIT_H

#include "offload/offload.h"
#include "plan/plan.h"

// `offload` is null outside the compilation of HIP and CUDA sources.
void emit_plan(Plan *plan, Offload *offload);

// Whether the module was instrumented with this prefix before; with null, with any prefix.
bool module_is_instrumented(LLVMModuleRef module, const char *prefix);

#endif
