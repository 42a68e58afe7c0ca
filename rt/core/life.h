// The life of the core in a process: its start, forks, and its end.
#ifndef RT_CORE_LIFE_H
#define RT_CORE_LIFE_H

#include "core/process.h"

// The copy that this code belongs to, which is started if need be. Null if there is no memory.
Copy *life_own_copy(void);
// Locks the process. A forked child gets a recording of its own first.
bool life_lock(Copy *copy, Lock *lock);
// Makes the tool known, and runs its callback if this is its first copy. It takes the lock.
void life_add_tool(Copy *copy, const KitTool *kit);
// For code that runs before the C library has started.
void life_set_environment(char **environment);

#endif
