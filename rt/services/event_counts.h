// The kernel's counters of events, which INSTRUMENTOR_EVENTS adds to call paths as columns.
#ifndef RT_SERVICES_EVENT_COUNTS_H
#define RT_SERVICES_EVENT_COUNTS_H

#include "core/process.h"

// One thread's counters for one tool.
typedef struct EventGroup EventGroup;

// Keeps those of the setting's events that this machine can count, and warns of the others.
void events_choose(Process *process);
// For the calling thread. Null if the shape has no column for events, or none can be counted.
EventGroup *event_group_open(Process *process, const ToolShape *shape);
// Adds what has happened since the last call to the row.
void event_group_charge(EventGroup *group, StoreRow *row);
// `group` may be null.
void event_group_close(Process *process, EventGroup *group);

#endif
