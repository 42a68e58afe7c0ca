// The records that come from a module's counters and its count table.
#ifndef ABI_WALK_COUNTS_H
#define ABI_WALK_COUNTS_H

#include "abi/leb128.h"
#include "abi/walk.h"

void walk_counts(Walk *walk, const ToolShape *shape, const StoreModule *module);
// The same for a table that has never counted, from after its hash. The walk needs no store.
void walk_unrun_table(Walk *walk, const ToolShape *shape, Bytes bytes);

#endif
