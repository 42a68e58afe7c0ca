// What the services keep beside the core's records of the process, a copy and a thread.
#ifndef RT_SERVICES_STATE_H
#define RT_SERVICES_STATE_H

#include "core/threads.h"
#include "services/timers.h"

typedef struct Services {
  // The categories that are frames, a bit for each; and positions in the table of perf events.
  uint16_t categories;
  uint8_t events[MOST_EVENTS], event_count;
  bool has_chosen_events;
  bool has_selected_region, has_rejected_region, has_warned_of_region, has_warned_of_openmp;
  Map labels;
  // The copy whose code handles the timers' signal, or null; and what handled it before.
  const Copy *sampler;
  SignalAction earlier_action;
  struct Object *objects;
  uint64_t objects_read_ns;
  struct Watcher *watcher;
  struct OpenMp *openmp;
} Services;

// The copy's own code for what one copy does for all. Another takes over when it is unloaded.
typedef struct {
  void (*install_sampler)(const Copy *copy, SignalAction *old);
  thrd_start_t watch;
} CopyServices;

typedef struct {
  Timers timers;
  // The clock less the thread's CPU time, when its waits were last accounted for.
  uint64_t watched_ns;
} ThreadServices;

static inline CopyServices *copy_services(const Copy *copy) {
  return (CopyServices *)(copy + 1);
}

static inline ThreadServices *thread_services(const Thread *thread) {
  return (ThreadServices *)(thread + 1);
}

#endif
