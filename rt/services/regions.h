// The regions that a thread has open, for paths that come from the stack. A region lies under the
// frames that were there when it began, and are there still.
#ifndef RT_SERVICES_REGIONS_H
#define RT_SERVICES_REGIONS_H

#include "services/paths.h"

typedef struct Regions Regions;

// All of these but the last three are for the calling thread.
// False if too many are open.
bool regions_begin(Thread *thread, Process *process, const struct instrumentor_site *label);
// The same for a region that ends within the function which begins it, and so needs no unwinding.
bool regions_begin_wait(Thread *thread, Process *process, const struct instrumentor_site *label);
// Ends the innermost region of this label, or with none of this category. False if there is none.
bool regions_end(Thread *thread, const struct instrumentor_site *label, int32_t category);
// The path of the innermost region, or null.
const Path *regions_innermost_path(Thread *thread, Process *process);
// The thread's paths go under this one from now on. With null, it waits for work. Returns a flag
// that any thread may set to say the same, or null.
bool *regions_join_team(Thread *thread, Process *process, const Path *start);
void regions_clear(Thread *thread);

// Any thread may call these. The first is false if the regions changed meanwhile.
bool regions_insert(const Thread *thread, Process *process, Stack *stack);
bool regions_are_idle(const Thread *thread);
// The path of the wait that the thread has begun, without a look at its stack; or null.
const Path *regions_wait_path(const Thread *thread, Process *process, Stack *room);

#endif
