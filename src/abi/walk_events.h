// The events of a timeline.
#ifndef ABI_WALK_EVENTS_H
#define ABI_WALK_EVENTS_H

#include "abi/walk.h"

void walk_timeline(Walk *walk, const StoreTrack *track);
// An event for each stretch in which the tool's timelines lack calls.
void walk_losses(Walk *walk, const StoreTool *tool);
// An event as the store or its stream has it.
void walk_stored_event(Walk *walk, uint32_t pid, StoreEvent event);

#endif
