// The events that the kernel can count, under the names that perf has for them.
#ifndef ABI_PERF_EVENTS_H
#define ABI_PERF_EVENTS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  char name[24];
  uint8_t type;
  // It happens in the kernel alone, where not every user may count.
  bool is_of_kernel;
  uint32_t config;
} PerfEvent;

#define PERF_CACHE_READS(cache, result)                                                            \
  PERF_TYPE_HW_CACHE, false, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16

// Null past the last.
static inline const PerfEvent *perf_event_at(unsigned position) {
  static const PerfEvent events[] = {
      {"cycles", PERF_TYPE_HARDWARE, false, PERF_COUNT_HW_CPU_CYCLES},
      {"instructions", PERF_TYPE_HARDWARE, false, PERF_COUNT_HW_INSTRUCTIONS},
      {"branches", PERF_TYPE_HARDWARE, false, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
      {"branch-misses", PERF_TYPE_HARDWARE, false, PERF_COUNT_HW_BRANCH_MISSES},
      {"cache-references", PERF_TYPE_HARDWARE, false, PERF_COUNT_HW_CACHE_REFERENCES},
      {"cache-misses", PERF_TYPE_HARDWARE, false, PERF_COUNT_HW_CACHE_MISSES},
      {"stalled-cycles-frontend", PERF_TYPE_HARDWARE, false, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
      {"stalled-cycles-backend", PERF_TYPE_HARDWARE, false, PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
      {"L1-dcache-loads", PERF_CACHE_READS(L1D, ACCESS)},
      {"L1-dcache-load-misses", PERF_CACHE_READS(L1D, MISS)},
      {"LLC-loads", PERF_CACHE_READS(LL, ACCESS)},
      {"LLC-load-misses", PERF_CACHE_READS(LL, MISS)},
      {"dTLB-load-misses", PERF_CACHE_READS(DTLB, MISS)},
      {"task-clock", PERF_TYPE_SOFTWARE, false, PERF_COUNT_SW_TASK_CLOCK},
      {"page-faults", PERF_TYPE_SOFTWARE, false, PERF_COUNT_SW_PAGE_FAULTS},
      {"minor-faults", PERF_TYPE_SOFTWARE, false, PERF_COUNT_SW_PAGE_FAULTS_MIN},
      {"major-faults", PERF_TYPE_SOFTWARE, false, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
      {"context-switches", PERF_TYPE_SOFTWARE, true, PERF_COUNT_SW_CONTEXT_SWITCHES},
      {"cpu-migrations", PERF_TYPE_SOFTWARE, true, PERF_COUNT_SW_CPU_MIGRATIONS},
  };
  return position < sizeof events / sizeof *events ? &events[position] : (const PerfEvent *)0;
}

// The kernel tells any thread these of itself, with no descriptor and no permission.
static inline bool perf_event_is_in_usage(const PerfEvent *event) {
  return event->type == PERF_TYPE_SOFTWARE && event->config != PERF_COUNT_SW_CPU_MIGRATIONS;
}

// To count for the calling thread, in a group that is read all at once.
static inline struct perf_event_attr perf_event_request(const PerfEvent *event) {
  return (struct perf_event_attr){.type = event->type,
                                  .size = sizeof(struct perf_event_attr),
                                  .config = event->config,
                                  .read_format = PERF_FORMAT_GROUP,
                                  .exclude_kernel = !event->is_of_kernel,
                                  .exclude_hv = true};
}

#endif
