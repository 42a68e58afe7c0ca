// A clock that is cheap to read. Its ticks become nanoseconds only when results are written.
#ifndef RT_CORE_CLOCK_H
#define RT_CORE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

// With `in_nanoseconds`, a tick is known to be a nanosecond.
void clock_start(bool in_nanoseconds);
uint64_t clock_ticks(void);

// Measures the length of a tick, for the two conversions.
void clock_calibrate(void);
uint64_t clock_duration_ns(uint64_t ticks);
// On CLOCK_MONOTONIC, which the processes of one machine share.
uint64_t clock_instant_ns(uint64_t ticks);

#endif
