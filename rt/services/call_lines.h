// The lines that the calls of a path come from. They are a list under its row, and no part of the
// path: a recursion that calls itself twice would otherwise have a path for every call.
#ifndef RT_SERVICES_CALL_LINES_H
#define RT_SERVICES_CALL_LINES_H

#include "services/state.h"

// A frame's list of these saves the lock, when a call has only dropped out of the cache of frames.
typedef struct KnownOrigin {
  struct KnownOrigin *next;
  uintptr_t origin;
} KnownOrigin;

// False if the list has it already, or there is no memory.
bool call_lines_learn(Heap *heap, KnownOrigin **list, uintptr_t origin);
void call_lines_forget(Heap *heap, KnownOrigin **list);
// Gives the row one under it for the instruction. `caller` is the site of the function that has
// made the call. False if there is no room.
bool call_lines_add(ToolThread *bound, StoreRow *row, const struct instrumentor_site *caller,
                    uintptr_t origin);

#endif
