// Finds out where a thread waits, from another thread and without waking it.
#ifndef RT_SERVICES_WAITS_H
#define RT_SERVICES_WAITS_H

#include "services/processor.h"
#include "services/state.h"

// From the text of /proc/self/task/ID/syscall. They are 0 if the thread is running.
Registers waits_parse_registers(const char *line);
// Opens the files that the watcher will need for the calling thread.
void waits_prepare_thread(Thread *thread, Process *process);
// Gives away the time that the thread has waited since the last call. It must not have the lock.
// `room` is null unless a tool samples the stack.
void waits_account(Thread *thread, Process *process, struct Stack *room);

#endif
