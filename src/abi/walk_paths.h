// The records that come from the rows of one track: call paths and sites.
#ifndef ABI_WALK_PATHS_H
#define ABI_WALK_PATHS_H

#include "abi/walk.h"

// Returns the nanoseconds that reading the clock took.
uint64_t walk_paths(Walk *walk, const StoreTool *tool, const ToolShape *shape,
                    const StoreTrack *track);

#endif
