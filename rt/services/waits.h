// Finds out where a thread waits, from another thread and without waking it.
#ifndef RT_SERVICES_WAITS_H
#define RT_SERVICES_WAITS_H

#include "services/state.h"

// Opens the files that the watcher will need for the calling thread.
void waits_prepare_thread(Thread *thread, Process *process);
// Gives away the time that the thread has waited since the last call. It must not have the lock.
// `room` is null unless a tool samples the stack.
void waits_account(Thread *thread, Process *process, struct Stack *room);

#endif
