// Call paths as values. They are interned for the whole process and outlive its stores, so a path
// is as good in a forked child. Nothing here locks but to add a row.
#ifndef RT_SERVICES_PATHS_H
#define RT_SERVICES_PATHS_H

#include "services/stacks.h"
#include "services/state.h"

typedef struct Path {
  // Null for an outermost step.
  const struct Path *caller;
  Step step;
  uint64_t hash;
  uint32_t number;
  // It stands for longer ones too, for which there was no room.
  bool is_folded;
  // The next step is a site in this one's frame, and not in a function that it calls.
  bool holds_site;
} Path;

// For the calling thread, whose stack is there to be read.
Unwinder paths_unwinder(Thread *thread, Process *process, Registers registers);
// Room for one stack, or null. A signal handler may want another while the first is in use.
Stack *paths_take_stack(Thread *thread, Process *process);
void paths_return_stack(Thread *thread, Process *process, Stack *stack);

// Finds or adds the path, and may shorten the stack to do so. Null if there is no memory.
const Path *path_of_stack(Process *process, Stack *stack);
// Whether there are as many as the settings allow.
bool paths_are_full(const Process *process);
Step path_step_of_site(const ToolThread *thread, const struct instrumentor_site *site);
// One more step, under a path that may be null.
const Path *path_extend(Process *process, const Path *caller, Step step);
// Null if there is none.
const Path *path_by_number(Process *process, uint32_t number);

// Begins the window that `attach` has opened, if the track is still in the last. False while the
// tool is not to record. Any thread may call these two for a track that is not its own.
bool path_track_is_open(Track *track);
// Null if there is no room. `rows` is the track's cache.
StoreRow *path_row(Map *rows, Track *track, const Path *path);

#endif
