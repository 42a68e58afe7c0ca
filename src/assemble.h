// The last stage of a rewrite: the runtimes go into the module, their hooks are inlined, their
// counts become counters, and the core joins them.
#ifndef ASSEMBLE_H
#define ASSEMBLE_H

#include "count/lower.h"
#include "link/link.h"
#include "offload/offload.h"
#include "recipe/parts.h"

// `lowering` has the plan, the effects' promises and `is_early`. `offload` may be null.
void assemble(Preparation *preparation, Lowering *lowering, Offload *offload, CleanUp clean_up);

#endif
