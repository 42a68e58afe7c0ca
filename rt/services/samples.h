// Gives a thread's time to the rows of the tools that sample it. None of this may have the lock.
#ifndef RT_SERVICES_SAMPLES_H
#define RT_SERVICES_SAMPLES_H

#include "services/processor.h"
#include "services/state.h"

// These three are for the calling thread. The first notes where it is, in case no sample finds it.
void samples_note_start(Thread *thread, Process *process);
void samples_take(Thread *thread, Process *process, const ucontext_t *context, Elapsed elapsed);
void samples_add_own_cost(Thread *thread, Process *process, uint64_t nanoseconds);

// Gives away all the CPU time that no sample has had yet. Any thread may call it.
void samples_settle_thread(Thread *thread, Process *process);
// Accounts for the CPU time of the process that is no sampled thread's.
void samples_settle_process(Process *process);
// Time that the thread has spent waiting, for the tools with these services. `path` is for those
// that sample the stack, and may be null. Only the watcher calls it.
void samples_add_wait(const Thread *thread, unsigned services, const struct Path *path,
                      uint64_t nanoseconds);

#endif
