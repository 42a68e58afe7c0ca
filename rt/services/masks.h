// What a thread's signal masks tell of time for which the sampling signal was blocked. The signal
// then comes late, and would give that time to the code that lets it in.
#ifndef RT_SERVICES_MASKS_H
#define RT_SERVICES_MASKS_H

#include "services/state.h"

static inline uint64_t mask_of_action(const SignalAction *action) {
  return (uint64_t)action->mask[1] << 32 | action->mask[0];
}

// The mask that the thread will have when the handler returns.
static inline uint64_t mask_of_context(const ucontext_t *context) {
  uint64_t mask;
  __builtin_memcpy(&mask, &context->uc_sigmask, sizeof mask);
  return mask;
}

typedef enum { WAS_NOT_BLOCKED, MAY_HAVE_BEEN_BLOCKED, WAS_BLOCKED } Blocking;

// For the sampling signal that has just interrupted the calling thread.
Blocking masks_find_blocking(Thread *thread, Process *process, const ucontext_t *context);
// A signal cannot tell that it has waited for the end of a handler. So if a handler of the
// program's blocks it, this has the report say so. It must not have the lock.
void masks_caution_of_handlers(Process *process);

#endif
