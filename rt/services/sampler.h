// The handler of the timers' signal, and the threads that it samples. All of this needs the lock.
#ifndef RT_SERVICES_SAMPLER_H
#define RT_SERVICES_SAMPLER_H

#include "services/state.h"

// For the calling thread. The signal is let in as the lock is released.
void sampler_start_thread(Thread *thread, Copy *copy, Lock *lock);
void sampler_stop_thread(Thread *thread, Process *process);
// The copy's code may be about to go. Another takes over, or else sampling ends.
void sampler_forget_copy(const Copy *copy);
// `copy` is the one that this code belongs to. `old` may be null.
void sampler_install_handler(const Copy *copy, SignalAction *old);

#endif
