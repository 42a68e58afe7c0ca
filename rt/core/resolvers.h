// Instrumented code that an ifunc resolver calls, before the C library has started.
#ifndef RT_CORE_RESOLVERS_H
#define RT_CORE_RESOLVERS_H

#include "core/anchor.h"
#include "core/map.h"

// Whether it is too early to start this copy of the core. If so, that is noted in its pages.
bool resolvers_are_running(void);
// What tools get meanwhile in the place of the process's heap and of a thread's state. Each is null
// at any other time.
Heap *resolvers_heap(void);
void *resolvers_state(const KitTool *tool);
// The tool's first thread is the one that has run the resolvers, and goes on with that state.
void resolvers_hand_over_state(const KitTool *tool, void *state);

#endif
