// The two counters that our hooks and the peers' callbacks keep alike.
#ifndef TESTS_BENCH_COUNTS_H
#define TESTS_BENCH_COUNTS_H

#include <stdint.h>
#include <stdio.h>

static uint64_t loads_or_entries, stores_or_exits;

__attribute__((destructor)) static void report(void) {
  fprintf(stderr, "events: %llu %llu\n", (unsigned long long)loads_or_entries,
          (unsigned long long)stores_or_exits);
}

#endif
