// The records that come from a module's counters and its count table.
#ifndef ABI_WALK_COUNTS_H
#define ABI_WALK_COUNTS_H

#include "abi/walk.h"

void walk_counts(Walk *walk, const ToolShape *shape, const StoreModule *module);

#endif
