// The loader runs an ifunc's resolver before the C library has started, when no hook can run.
#ifndef PLAN_IFUNCS_H
#define PLAN_IFUNCS_H

#include "plan/plan.h"

// A resolver that stays in its module goes without hooks, along with what it calls. Any other is to
// be deferred, if the processor allows.
void ifuncs_scan(Plan *plan);

#endif
