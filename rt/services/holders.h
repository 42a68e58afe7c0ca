// Who holds a lock while other threads wait for it.
#ifndef RT_SERVICES_HOLDERS_H
#define RT_SERVICES_HOLDERS_H

#include "services/state.h"

// Makes room to follow locks, unless there is some.
void holders_prepare(Process *process);
// In a forked child, the threads that waited are gone.
void holders_forget(Process *process);

#endif
