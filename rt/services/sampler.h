// The handler of the timers' signal, and the threads that it samples.
#ifndef RT_SERVICES_SAMPLER_H
#define RT_SERVICES_SAMPLER_H

#include "services/state.h"

// These four must not have the lock. The first two are for the calling thread.
// The ending may be an exec.
void sampler_before_ending(Process *process);
void sampler_before_thread_ends(Thread *thread, Process *process);
// When the last copy ends. After this, no handler takes a sample.
void sampler_end(Process *process);
// Waits until no thread can still be in the handler of a copy that has been forgotten.
void sampler_leave_copy(const Copy *copy);

// The rest needs the lock.
// For the calling thread. The signal is let in as the lock is released.
void sampler_start_thread(Thread *thread, Copy *copy, Lock *lock);
void sampler_stop_thread(Thread *thread, Process *process);
// The copy's code may be about to go. Another takes over, or else sampling ends.
void sampler_forget_copy(const Copy *copy);
// `copy` is the one that this code belongs to. `old` may be null.
void sampler_install_handler(const Copy *copy, SignalAction *old);

#endif
