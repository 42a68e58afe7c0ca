// Waiting for other threads, which gives up on one that a debugger has stopped.
#ifndef RT_SERVICES_PATIENCE_H
#define RT_SERVICES_PATIENCE_H

#include "core/system.h"

typedef struct {
  uint64_t deadline_ns;
} Patience;

static inline Patience patience_start(void) {
  const uint64_t longest_ns = UINT64_C(3000000000);
  return (Patience){system_nanoseconds() + longest_ns};
}

// Sleeps for a moment. False once the time is up, or if there is no clock.
static inline bool patience_lasts(const Patience *patience) {
  enum { PAUSE_NS = 50000 };
  SYSTEM(SYS_nanosleep, &(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
  uint64_t now = system_nanoseconds();
  return now && now < patience->deadline_ns;
}

#endif
