#include "core/clock.h"

#include <time.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

static bool uses_counter;
static uint64_t origin_ticks, origin_ns;
static double tick_ns = 1;

__attribute__((noinline)) static uint64_t monotonic_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

__attribute__((always_inline)) uint64_t clock_ticks(void) {
#ifdef __x86_64__
  if (__builtin_expect(uses_counter, 1))
    return __builtin_ia32_rdtsc();
#endif
  return monotonic_ns();
}

// The time stamp counter serves only if its rate is constant.
static bool has_invariant_counter(void) {
#ifdef __x86_64__
  unsigned eax, ebx, ecx, edx;
  return __get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) && edx & 1 << 8;
#else
  return false;
#endif
}

void clock_start(bool in_nanoseconds) {
  uses_counter = !in_nanoseconds && has_invariant_counter();
  origin_ns = monotonic_ns();
  origin_ticks = uses_counter ? clock_ticks() : origin_ns;
}

void clock_calibrate(void) {
  uint64_t elapsed_ns = monotonic_ns() - origin_ns, elapsed = clock_ticks() - origin_ticks;
  if (uses_counter && elapsed)
    tick_ns = (double)elapsed_ns / (double)elapsed;
}

uint64_t clock_duration_ns(uint64_t ticks) {
  return (uint64_t)((double)ticks * tick_ns);
}

uint64_t clock_instant_ns(uint64_t ticks) {
  return origin_ns + clock_duration_ns(ticks > origin_ticks ? ticks - origin_ticks : 0);
}
