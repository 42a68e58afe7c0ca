// Uses that much of the calling thread's CPU time, however loaded the machine is.
#include <time.h>

__attribute__((always_inline)) static inline double thread_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

// A host that stops its virtual machine lets that clock run on, but no sample can be taken then.
__attribute__((always_inline)) static inline double end_after_stall(double end, double *last) {
  enum { LONGEST_ROUND_MS = 11 };
  double before = *last;
  *last = thread_ms();
  return *last - before > LONGEST_ROUND_MS ? end + *last - before : end;
}

#define BUSY(ms)                                                                                   \
  for (double last = thread_ms(), end = last + (ms); last < end;                                   \
       end = end_after_stall(end, &last))                                                          \
    for (volatile int turn = 0; turn < 100000; turn = turn + 1)
