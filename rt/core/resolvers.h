// Instrumented code that an ifunc resolver calls, before the C library has started.
#ifndef RT_CORE_RESOLVERS_H
#define RT_CORE_RESOLVERS_H

#include "core/anchor.h"
#include "core/map.h"

// Whether it is too early to start this copy of the core. If so, that is noted in its pages.
bool resolvers_forbid_start(void);
// What tools get meanwhile in the place of the process's heap and of a thread's state. Each is null
// at any other time.
Heap *resolvers_heap(void);
void *resolvers_state(const KitTool *tool);
// That state, once, for the tool's first thread to go on with. Null if there is none.
void *resolvers_take_state(const KitTool *tool);

#endif
