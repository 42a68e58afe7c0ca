#include "services/watcher.h"

#include "core/anchor.h"
#include "services/meters.h"
#include "services/stacks.h"
#include "services/waits.h"

#include <linux/futex.h>

typedef struct Watcher {
  const Copy *copy;
  // A forked child has this record, but not the thread.
  uint64_t pid;
  thrd_t thread;
  uint32_t must_stop;
  Meters *meters;
  // Null unless a tool samples the stack.
  Stack *stack;
  // Its own CPU time, which is not the program's.
  uint64_t cpu_ns;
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

static void watch_thread(uint64_t key, uint64_t thread, void *context) {
  (void)key;
  Watcher *watcher = context;
  waits_account(map_pointer(&thread), watcher->copy->process, watcher->stack);
}

// False once the program's threads have all ended, or this one would keep the process alive.
static bool watch_threads(Watcher *watcher, bool is_due) {
  Process *process = watcher->copy->process;
  const Recording *recording = process->recording;
  if (is_due && !watcher->stack && has_tool(process, SAMPLES_STACK))
    watcher->stack = heap_allocate(&process->heap, sizeof(Stack));
  if (is_due)
    map_visit(&recording->threads, watch_thread, watcher);
  uint64_t cpu_ns = thread_cpu_ns(0);
  __atomic_fetch_add(&process->services->accounted_ns, cpu_ns - watcher->cpu_ns, __ATOMIC_RELAXED);
  watcher->cpu_ns = cpu_ns;
  return __atomic_load_n(&recording->thread_count, __ATOMIC_RELAXED) ||
         !__atomic_load_n(&recording->has_lost_main_thread, __ATOMIC_RELAXED);
}

int watcher_run(void *context) {
  Watcher *watcher = context;
  Process *process = watcher->copy->process;
  SYSTEM(SYS_prctl, 15 /* PR_SET_NAME */, "instrumentor");
  for (uint64_t next_wait = 0, next_meter = 0;
       !__atomic_load_n(&watcher->must_stop, __ATOMIC_ACQUIRE);) {
    uint64_t now = system_nanoseconds(), next = UINT64_MAX;
    bool is_due = watches_waits(process) && now >= next_wait;
    if (!watch_threads(watcher, is_due))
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
  heap_free(&process->heap, watcher->stack);
  heap_free(&process->heap, watcher);
  process->services->watcher = NULL;
}
