// The clock of profiles and timelines. Its ticks become nanoseconds only when a result is made.
// There is no floating point here, since the program may have asked for its exceptions to trap.
#ifndef ABI_CLOCK_H
#define ABI_CLOCK_H

#include "abi/store.h"

// The processor's own counter, whose rate is constant.
static inline uint64_t clock_ticks(void) {
#if defined(__x86_64__) || defined(__i386__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  uint64_t ticks;
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#elif defined(__riscv)
  uint64_t ticks;
  __asm__ volatile("rdtime %0" : "=r"(ticks));
  return ticks;
#else
#error "the runtime has no clock for this processor"
#endif
}

// Multiplies by a factor that has 32 bits after the point.
static inline uint64_t clock_scale(uint64_t amount, uint64_t factor) {
  uint64_t high = amount >> 32, low = (uint32_t)amount;
  return high * factor + low * (factor >> 32) + (low * (uint32_t)factor >> 32);
}

// The quotient, as such a factor.
static inline uint64_t clock_ratio(uint64_t dividend, uint64_t divisor) {
  uint64_t quotient = dividend / divisor, rest = dividend % divisor;
  for (int bit = 0; bit < 32; bit++) {
    bool fits = 2 * rest >= divisor;
    quotient = 2 * quotient + fits;
    rest = 2 * rest - (fits ? divisor : 0);
  }
  return quotient;
}

static inline uint64_t clock_ticks_in(const StoreHeader *header, uint64_t nanoseconds) {
  uint64_t length = header->tick_length;
  return length ? clock_scale(nanoseconds, clock_ratio(UINT64_C(1) << 32, length)) : 0;
}

// Takes the length of a tick from a stretch of time, if it is the longest so far.
static inline void clock_calibrate(StoreHeader *header, uint64_t nanoseconds, uint64_t ticks) {
  if (ticks && nanoseconds > header->calibrated_ns) {
    header->tick_length = clock_ratio(nanoseconds, ticks);
    header->calibrated_ns = nanoseconds;
  }
}

#endif
