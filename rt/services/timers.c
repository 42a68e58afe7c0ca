#include "services/timers.h"

#include "core/text.h"

#include <linux/perf_event.h>

enum { SIGNAL_STACK_SIZE = 64 << 10, EVENT_PAGE_SIZE = 1, SECOND = 1000000000 };
// The kinds of a thread's clock. The first two go by ticks.
enum { USER_AND_KERNEL_CLOCK, USER_CLOCK, EXACT_CLOCK };

static int clock_of(uint32_t id, int kind) {
  enum { OF_THREAD = 4, KIND_BITS = 3 };
  return (int)(~id << KIND_BITS) | OF_THREAD | kind;
}

uint64_t thread_cpu_ns(uint32_t id) {
  return system_read_clock(clock_of(id, EXACT_CLOCK));
}

static uint64_t own_kernel_ns(void) {
  uint64_t user = system_read_clock(clock_of(0, USER_CLOCK));
  return system_read_clock(clock_of(0, USER_AND_KERNEL_CLOCK)) - user;
}

static void *open_event(uint64_t period_ns, int thread) {
  struct perf_event_attr request = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof request,
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = period_ns,
                                    .exclude_kernel = true,
                                    .exclude_hv = true};
  int descriptor = (int)SYSTEM(SYS_perf_event_open, &request, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
  if (descriptor < 0)
    return NULL;
  bool signals =
      !SYSTEM(SYS_fcntl, descriptor, F_SETOWN_EX, (&(struct f_owner_ex){F_OWNER_TID, thread})) &&
      !SYSTEM(SYS_fcntl, descriptor, F_SETSIG, TIMER_SIGNAL) &&
      !SYSTEM(SYS_fcntl, descriptor, F_SETFL, O_ASYNC);
  void *page = signals ? system_map(NULL, EVENT_PAGE_SIZE, MAP_SHARED, descriptor, 0) : NULL;
  SYSTEM(SYS_close, descriptor);
  return page;
}

static long start_tick_timer(Timers *timers, int thread) {
  struct sigevent request = {.sigev_value.sival_ptr = timers,
                             .sigev_signo = TIMER_SIGNAL,
                             .sigev_notify = SIGEV_THREAD_ID,
                             ._sigev_un._tid = thread};
  struct timespec period = system_duration(timers->period_ns);
  long failure = SYSTEM(SYS_timer_create, clock_of(0, EXACT_CLOCK), &request, &timers->tick_timer);
  timers->tick_timer = failure ? -1 : timers->tick_timer;
  return failure ? failure
                 : SYSTEM(SYS_timer_settime, timers->tick_timer, 0,
                          (&(struct itimerspec){period, period}), NULL);
}

// The stack of a fiber, or of a thread, may be too small for a signal.
static void provide_signal_stack(Timers *timers) {
  stack_t stack = {0};
  SYSTEM(SYS_sigaltstack, NULL, &stack);
  if (!(stack.ss_flags & SS_DISABLE))
    return;
  if (!timers->signal_stack)
    timers->signal_stack = system_map_memory(NULL, SIGNAL_STACK_SIZE);
  if (timers->signal_stack)
    SYSTEM(SYS_sigaltstack,
           (&(stack_t){.ss_sp = timers->signal_stack, .ss_size = SIGNAL_STACK_SIZE}), NULL);
}

void timers_start(Timers *timers, Process *process) {
  int thread = (int)SYSTEM(SYS_gettid);
  *timers = (Timers){.is_running = true,
                     .signal_stack = timers->signal_stack,
                     .period_ns = process_period_ns(process, SETTING_SAMPLING_FREQ),
                     .cpu_ns = thread_cpu_ns(0),
                     .kernel_ns = own_kernel_ns()};
  provide_signal_stack(timers);
  timers->event_page = open_event(timers->period_ns, thread);
  long failure = start_tick_timer(timers, thread);
  if (failure && !timers->event_page)
    log_message(&process->log, LOG_WARN, "thread %u cannot be sampled: %s", (unsigned)thread,
                text_of_error(failure));
  else if (!timers->event_page)
    log_message(&process->log, LOG_DEBUG,
                "thread %u has no perf event, so it is sampled at most once a kernel tick",
                (unsigned)thread);
}

void timers_stop(Timers *timers, bool is_own) {
  if (!timers->is_running)
    return;
  timers->is_running = false;
  if (timers->tick_timer >= 0)
    SYSTEM(SYS_timer_delete, timers->tick_timer);
  if (timers->event_page)
    system_unmap(timers->event_page, EVENT_PAGE_SIZE);
  stack_t stack = {0};
  if (!is_own || !timers->signal_stack || SYSTEM(SYS_sigaltstack, NULL, &stack) ||
      (stack.ss_sp == timers->signal_stack &&
       SYSTEM(SYS_sigaltstack, (&(stack_t){.ss_flags = SS_DISABLE}), NULL)))
    return;
  system_unmap(timers->signal_stack, SIGNAL_STACK_SIZE);
  timers->signal_stack = NULL;
}

// Time outside the kernel that no sample explains has passed with the signal blocked.
static Elapsed account_for_tick(Timers *timers) {
  enum { LONGEST_DELAY_NS = 50000000 };
  uint64_t cpu_ns = thread_cpu_ns(0), kernel_ns = own_kernel_ns();
  uint64_t all = cpu_ns - timers->cpu_ns,
           in_kernel = kernel_ns > timers->kernel_ns ? kernel_ns - timers->kernel_ns : 0;
  uint64_t explained = in_kernel + timers->sampled_ns;
  bool was_blocked = all > explained + timers->period_ns + LONGEST_DELAY_NS;
  timers->cpu_ns = cpu_ns;
  timers->kernel_ns += in_kernel;
  timers->sampled_ns = 0;
  return (Elapsed){timers->event_page || was_blocked ? in_kernel : all,
                   was_blocked ? all - explained : 0};
}

bool timers_account(Timers *timers, const siginfo_t *signal, Elapsed *elapsed) {
  if (signal->si_code == POLL_IN && timers->event_page) {
    timers->sampled_ns += timers->period_ns;
    *elapsed = (Elapsed){.sampled_ns = timers->period_ns};
    return true;
  }
  if (signal->si_code != SI_TIMER || signal->si_value.sival_ptr != timers)
    return false;
  *elapsed = account_for_tick(timers);
  return true;
}

uint64_t timers_unseen_ns(Timers *timers) {
  return timers->is_running ? account_for_tick(timers).unseen_ns : 0;
}
