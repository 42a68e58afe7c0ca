// Uses that much of the calling thread's CPU time, however loaded the machine is.
#include <time.h>

__attribute__((always_inline)) static inline double thread_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

#define BUSY(ms)                                                                                   \
  for (double end = thread_ms() + (ms); thread_ms() < end;)                                        \
    for (volatile int turn = 0; turn < 100000; turn = turn + 1)
