#include "services/watcher.h"

#include "core/anchor.h"
#include "services/meters.h"
#include "services/sampler.h"

#include <linux/futex.h>

typedef struct Watcher {
  const Copy *copy;
  // A forked child has this record, but not the thread.
  uint64_t pid;
  thrd_t thread;
  uint32_t must_stop;
  Meters *meters;
} Watcher;

static bool has_tool(const Process *process, unsigned any_of_services) {
  const Tool *tool = process->tools;
  while (tool && !shape_has(tool->shape, any_of_services))
    tool = tool->next;
  return tool;
}

static bool watches_waits(const Process *process) {
  return process_setting(process, SETTING_SAMPLING_TIMER) == TIMER_REALTIME &&
         has_tool(process, SAMPLES_TIME);
}

// A thread has waited for as long as its CPU time has fallen behind the clock.
static void watch_thread(uint64_t key, uint64_t value, void *process) {
  (void)key;
  Thread *thread = map_pointer(&value);
  uint64_t now = system_nanoseconds(),
           cpu_ns = thread_services(thread)->timers.is_running ? thread_cpu_ns(thread->id) : 0;
  if (cpu_ns && now - cpu_ns > thread_services(thread)->watched_ns +
                                   thread_services(thread)->timers.period_ns / 2) {
    sampler_add_wait(thread, process, now - cpu_ns - thread_services(thread)->watched_ns);
    thread_services(thread)->watched_ns = now - cpu_ns;
  }
}

// False once the program's threads have all ended, or this one would keep the process alive.
static bool watch_threads(Process *process, bool is_due) {
  Lock lock;
  if (!process_lock(process, &lock))
    return true;
  const Recording *recording = process->recording;
  if (is_due)
    map_visit(&recording->threads, watch_thread, process);
  bool goes_on = recording->thread_count || !recording->has_lost_main_thread;
  process_unlock(&lock);
  return goes_on;
}

int watcher_run(void *context) {
  Watcher *watcher = context;
  Process *process = watcher->copy->process;
  SYSTEM(SYS_prctl, 15 /* PR_SET_NAME */, "instrumentor");
  for (uint64_t next_wait = 0, next_meter = 0;
       !__atomic_load_n(&watcher->must_stop, __ATOMIC_ACQUIRE);) {
    uint64_t now = system_nanoseconds(), next = UINT64_MAX;
    bool is_due = watches_waits(process) && now >= next_wait;
    if (!watch_threads(process, is_due))
      break;
    if (is_due)
      next_wait = now + process_period_ns(process, SETTING_SAMPLING_FREQ);
    Meters *meters = __atomic_load_n(&watcher->meters, __ATOMIC_ACQUIRE);
    if (meters && now >= next_meter) {
      meters_record(meters);
      next_meter = now + process_period_ns(process, SETTING_PROCESS_SAMPLING_FREQ);
    }
    next = next_meter > now ? next_meter : next;
    next = next_wait > now && next_wait < next ? next_wait : next;
    struct timespec pause = system_duration(next - now);
    SYSTEM(SYS_futex, &watcher->must_stop, FUTEX_WAIT_PRIVATE, 0, &pause);
  }
  return 0;
}

void watcher_start(const Copy *copy) {
  Process *process = copy->process;
  bool needs_meters =
      process_setting(process, SETTING_USE_PROCESS_SAMPLING) && has_tool(process, USES_TIMELINE);
  Watcher *watcher = process->services->watcher;
  if (watcher && watcher->pid != process->identity.pid) {
    meters_close(watcher->meters);
    watcher = process->services->watcher = NULL;
  }
  if (!process->is_enabled || (!needs_meters && !watches_waits(process)))
    return;
  watcher = watcher ? watcher : heap_allocate(&process->heap, sizeof *watcher);
  if (watcher && needs_meters && !watcher->meters)
    __atomic_store_n(&watcher->meters, meters_open(process), __ATOMIC_RELEASE);
  if (!watcher || process->services->watcher)
    return;
  watcher->copy = copy;
  watcher->pid = process->identity.pid;
  process->services->watcher = watcher;
  // The thread gets our mask, and must take none of the program's signals.
  Lock signals;
  signals_hold_off(&signals);
  if (imports()->thrd_create(&watcher->thread, copy_services(copy)->watch, watcher) !=
      thrd_success) {
    process->services->watcher = NULL;
    log_message(&process->log, LOG_WARN,
                "no thread can be started, so neither waits nor the process are sampled");
  }
  signals_let_in(&signals);
}

void watcher_forget_copy(const Copy *copy) {
  Process *process = copy->process;
  Watcher *watcher = process->services->watcher;
  if (!watcher || watcher->copy != copy || watcher->pid != (uint64_t)SYSTEM(SYS_getpid))
    return;
  __atomic_store_n(&watcher->must_stop, true, __ATOMIC_RELEASE);
  SYSTEM(SYS_futex, &watcher->must_stop, FUTEX_WAKE_PRIVATE, 1);
  // If it was the last thread, it is this one, and the join fails at once.
  imports()->thrd_join(watcher->thread, NULL);
  meters_close(watcher->meters);
  heap_free(&process->heap, watcher);
  process->services->watcher = NULL;
}
