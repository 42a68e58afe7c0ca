// The stack of a fiber, or of a thread, may be too small for a signal. So each sampled thread that
// has no signal stack gets one.
#ifndef RT_SERVICES_SIGNAL_STACKS_H
#define RT_SERVICES_SIGNAL_STACKS_H

#include <stdbool.h>
#include <stddef.h>

// A zeroed one has no memory yet.
typedef struct {
  char *pages;
  size_t size;
} SignalStack;

// These two are for the calling thread. The first is false if the thread has one that is too small.
bool signal_stack_provide(SignalStack *stack);
void signal_stack_withdraw(SignalStack *stack);
// Whether one of this size has room for the sampler.
bool signal_stack_suffices(size_t size);

#endif
