#include "services/timers.h"

#include "abi/clock.h"
#include "core/text.h"

#include <linux/perf_event.h>
#include <linux/prctl.h>
#include <sys/resource.h>

enum { EVENT_PAGE_SIZE = 1 };
// No signal that is let in comes LONGEST_DELAY_NS later than it is due.
enum { LONGEST_TICK_NS = 10000000, LONGEST_DELAY_NS = 50000000 };
// The kinds of a thread's clock. The first two go by ticks.
enum { USER_AND_KERNEL_CLOCK, USER_CLOCK, EXACT_CLOCK };

static int clock_of(uint32_t id, int kind) {
  enum { OF_THREAD = 4, KIND_BITS = 3 };
  return (int)(~id << KIND_BITS) | OF_THREAD | kind;
}

uint64_t thread_cpu_ns(uint32_t id) {
  return system_read_clock(clock_of(id, EXACT_CLOCK));
}

// Since it was last asked.
static uint64_t take_kernel_ns(Timers *timers, uint32_t id) {
  uint64_t user = system_read_clock(clock_of(id, USER_CLOCK));
  timers->ticked_ns = system_read_clock(clock_of(id, USER_AND_KERNEL_CLOCK));
  uint64_t kernel = timers->ticked_ns - user,
           added = (int64_t)(kernel - timers->kernel_ns) > 0 ? kernel - timers->kernel_ns : 0;
  timers->kernel_ns += added;
  return added;
}

// Whether the calling thread has waited since this was last asked.
static bool take_waits(Timers *timers) {
  struct rusage usage = {0};
  SYSTEM(SYS_getrusage, RUSAGE_THREAD, &usage);
  bool has_waited = usage.ru_nvcsw != timers->wait_count;
  timers->wait_count = usage.ru_nvcsw;
  return has_waited;
}

bool has_seccomp_filter(void) {
  return SYSTEM(SYS_prctl, PR_GET_SECCOMP) > 0;
}

// Filters such as systemd's kill a process that asks, and there is no telling them from others.
bool perf_is_allowed(const Process *process) {
  uint64_t choice = process_setting(process, SETTING_USE_PERF);
  return choice == PERF_ALWAYS || (choice == PERF_IF_SAFE && !has_seccomp_filter());
}

// Its signals queue up while they are blocked, and a full queue would kill the process. So an event
// ends after some, and the last of them asks for the next event. With a count of 0 it never ends.
static void open_event(Timers *timers, const Process *process, uint64_t period_ns,
                       int signal_count) {
  struct perf_event_attr request = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof request,
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = period_ns,
                                    .disabled = true,
                                    .exclude_kernel = true,
                                    .exclude_hv = true};
  int descriptor = perf_is_allowed(process)
                       ? (int)SYSTEM(SYS_perf_event_open, &request, 0, -1, -1, PERF_FLAG_FD_CLOEXEC)
                       : -1;
  struct f_owner_ex owner = {F_OWNER_TID, (int)SYSTEM(SYS_gettid)};
  bool signals = descriptor >= 0 && !SYSTEM(SYS_fcntl, descriptor, F_SETOWN_EX, &owner) &&
                 !SYSTEM(SYS_fcntl, descriptor, F_SETSIG, timers_signal(process)) &&
                 !SYSTEM(SYS_fcntl, descriptor, F_SETFL, O_ASYNC);
  void *page = signals ? system_map(NULL, EVENT_PAGE_SIZE, MAP_SHARED, descriptor, 0) : NULL;
  if (timers->event_page)
    system_unmap(timers->event_page, EVENT_PAGE_SIZE);
  timers->event_page = page;
  timers->event_period_ns = period_ns;
  if (page && signal_count)
    SYSTEM(SYS_ioctl, descriptor, PERF_EVENT_IOC_REFRESH, signal_count);
  else if (page)
    SYSTEM(SYS_ioctl, descriptor, PERF_EVENT_IOC_ENABLE, 0);
  if (descriptor >= 0)
    SYSTEM(SYS_close, descriptor);
}

static long start_tick_timer(Timers *timers, Process *process) {
  struct sigevent request = {.sigev_value.sival_ptr = process,
                             .sigev_signo = timers_signal(process),
                             .sigev_notify = SIGEV_THREAD_ID,
                             ._sigev_un._tid = (int)SYSTEM(SYS_gettid)};
  // With no event, the first signal comes at the first tick, or a short thread would never get one.
  // And a tick that came soon after a signal must not pass unseen.
  enum { SHORTEST_TICK_NS = 1000000, AT_EACH_TICK_NS = 1000 };
  bool takes_each_tick = !timers->event_page && timers->period_ns <= SHORTEST_TICK_NS;
  struct itimerspec times = {system_duration(takes_each_tick ? AT_EACH_TICK_NS : timers->period_ns),
                             system_duration(timers->event_page ? timers->period_ns : 1)};
  long failure = SYSTEM(SYS_timer_create, clock_of(0, EXACT_CLOCK), &request, &timers->tick_timer);
  timers->tick_timer = failure ? -1 : timers->tick_timer;
  return failure ? failure : SYSTEM(SYS_timer_settime, timers->tick_timer, 0, &times, NULL);
}

// A thread's first samples come sooner, so that a short one has some; and not at fixed times, so
// that many such threads are not all found at the same places.
static uint64_t first_period(uint64_t period_ns) {
  enum { SHORTEST_NS = 20000 };
  uint64_t period = clock_ticks() / 16 * UINT64_C(2654435761) % (period_ns / 4 + 1);
  return SHORTEST_NS + period;
}

void timers_start(Timers *timers, Process *process) {
  enum { FIRST_SIGNALS = 8 };
  *timers =
      (Timers){.is_running = true, .period_ns = process_period_ns(process, SETTING_SAMPLING_FREQ)};
  open_event(timers, process, first_period(timers->period_ns), FIRST_SIGNALS);
  take_kernel_ns(timers, 0);
  timers->credited_ns = timers->signal_ns = thread_cpu_ns(0);
  long failure = start_tick_timer(timers, process);
  unsigned thread = (unsigned)SYSTEM(SYS_gettid);
  if (failure && !timers->event_page)
    log_message(&process->log, LOG_WARN, "thread %u cannot be sampled: %s", thread,
                text_of_error(failure));
  else if (!timers->event_page)
    log_message(&process->log, LOG_DEBUG,
                "thread %u has no perf event, so it is sampled at most once a kernel tick", thread);
}

void timers_stop(Timers *timers) {
  if (!timers->is_running)
    return;
  timers->is_running = false;
  if (timers->tick_timer >= 0)
    SYSTEM(SYS_timer_delete, timers->tick_timer);
  if (timers->event_page)
    system_unmap(timers->event_page, EVENT_PAGE_SIZE);
}

void timers_prepare_exec(Timers *timers, const Process *process) {
  if (!timers->is_running || !timers->event_page)
    return;
  system_unmap(timers->event_page, EVENT_PAGE_SIZE);
  timers->event_page = NULL;
  uint64_t signal = mask_of_sampling(process), no_time[2] = {0};
  while (SYSTEM(SYS_rt_sigtimedwait, &signal, NULL, no_time, sizeof signal) > 0)
    continue;
}

bool timers_have_sent(const Process *process, const siginfo_t *signal) {
  return signal->si_code == POLL_IN || signal->si_code == POLL_HUP ||
         (signal->si_code == SI_TIMER && signal->si_value.sival_ptr == process);
}

static int64_t owed_ns(const Timers *timers, uint64_t cpu_ns) {
  return (int64_t)(cpu_ns - timers->credited_ns);
}

static bool is_overdue(const Timers *timers, uint64_t user_ns, uint64_t delay_ns) {
  return (int64_t)user_ns > (int64_t)(timers->period_ns + delay_ns);
}

typedef struct {
  // The second is 0 unless a signal was long due: it was blocked, or a host had stopped this
  // virtual machine.
  uint64_t kernel_ns, unseen_ns;
} Gap;

// What has passed since the last signal. To ask for the ticks takes several system calls.
static Gap take_gap(Timers *timers, uint32_t id, uint64_t cpu_ns, bool is_tick) {
  uint64_t gap_ns = cpu_ns - timers->signal_ns, ticked_ns = timers->ticked_ns;
  timers->signal_ns = cpu_ns;
  if (!is_tick && !is_overdue(timers, gap_ns, LONGEST_TICK_NS))
    return (Gap){0};
  uint64_t kernel_ns = take_kernel_ns(timers, id), user_ns = gap_ns - kernel_ns,
           user_ticks_ns = timers->ticked_ns - ticked_ns - kernel_ns;
  // A thread that only makes short system calls and waits can be missed by both kinds of timer.
  // So one tick, which is all that a host's stop leaves, counts only in a thread that has run on.
  bool has_run_on = timers->event_page && !id && !take_waits(timers),
       was_in_reach = is_overdue(timers, user_ticks_ns, LONGEST_TICK_NS) ||
                      (has_run_on && user_ticks_ns && !kernel_ns);
  return (Gap){
      kernel_ns,
      is_overdue(timers, user_ns, was_in_reach ? LONGEST_TICK_NS : LONGEST_DELAY_NS) ? user_ns : 0};
}

static Elapsed credit(Timers *timers, int64_t sampled_ns, uint64_t unseen_ns) {
  Elapsed elapsed = {sampled_ns > 0 ? (uint64_t)sampled_ns : 0, unseen_ns};
  __atomic_fetch_add(&timers->credited_ns, elapsed.sampled_ns + unseen_ns, __ATOMIC_RELAXED);
  return elapsed;
}

static Elapsed add_what_was_put_off(Timers *timers, Elapsed elapsed) {
  elapsed.sampled_ns += __atomic_exchange_n(&timers->put_off_ns, 0, __ATOMIC_RELAXED);
  return elapsed;
}

// A tick's signal waits for the end of a system call, but the time since the tick is not the call's
// alone. So that stays owed, as long as the ticks keep up with the clock.
static int64_t share_of_ticks(int64_t owed, int64_t ticked) {
  return ticked >= owed ? owed : ticked > owed - LONGEST_TICK_NS ? ticked : owed - LONGEST_TICK_NS;
}

// An event's signal stands for its period. What those leave over was spent in the kernel, and goes
// to the next tick that finds the thread there. So the sum is the thread's exact CPU time.
Elapsed timers_account(Timers *timers, const Process *process, const siginfo_t *signal) {
  enum { LATER_SIGNALS = 256 };
  uint64_t cpu_ns = thread_cpu_ns(0), ticked_ns = timers->ticked_ns;
  bool is_tick = signal->si_code == SI_TIMER;
  Gap gap = take_gap(timers, 0, cpu_ns, is_tick);
  int64_t owed = owed_ns(timers, cpu_ns) - (int64_t)gap.unseen_ns,
          period = (int64_t)timers->event_period_ns, share;
  // The last signal of an event can be lost, and with it goes the event.
  bool has_lost_event =
      is_tick && timers->event_page && !gap.kernel_ns && owed > LONGEST_DELAY_NS + period;
  if (!is_tick)
    share = owed > -period ? period : 0;
  else if (has_lost_event)
    share = owed;
  else if (!timers->event_page)
    share = share_of_ticks(owed, (int64_t)(timers->ticked_ns - ticked_ns));
  else
    share = gap.kernel_ns ? owed - period / 2 : 0;
  // Signals that are not queued are often lost. So their event is an endless one, from the first
  // tick.
  bool is_queued = timers_signal_is_queued(process),
       has_first_event = timers->event_page && timers->event_period_ns != timers->period_ns;
  if (signal->si_code == POLL_HUP || has_lost_event || (is_tick && has_first_event && !is_queued))
    open_event(timers, process, timers->period_ns, is_queued ? LATER_SIGNALS : 0);
  Elapsed elapsed = credit(timers, share, gap.unseen_ns);
  if (cpu_ns < timers->resume_ns) {
    __atomic_fetch_add(&timers->put_off_ns, elapsed.sampled_ns, __ATOMIC_RELAXED);
    return (Elapsed){.unseen_ns = gap.unseen_ns};
  }
  return add_what_was_put_off(timers, elapsed);
}

// Samples that outlast their period would otherwise leave the program no time at all.
uint64_t timers_end_sample(Timers *timers) {
  enum { LARGEST_SHARE = 8 };
  uint64_t cpu_ns = thread_cpu_ns(0), cost = cpu_ns - timers->signal_ns;
  // One alone may only have met new code.
  timers->slow_samples = cost * LARGEST_SHARE < timers->period_ns ? 0 : timers->slow_samples + 1;
  if (timers->slow_samples < 2)
    return 0;
  timers->signal_ns = cpu_ns;
  timers->resume_ns = cpu_ns + cost * LARGEST_SHARE;
  return credit(timers, 0, cost).unseen_ns;
}

Elapsed timers_settle(Timers *timers, uint32_t id) {
  uint64_t cpu_ns = timers->is_running ? thread_cpu_ns(id) : 0;
  if (cpu_ns < timers->signal_ns || !cpu_ns)
    return (Elapsed){0};
  uint64_t unseen_ns = take_gap(timers, id, cpu_ns, false).unseen_ns;
  return add_what_was_put_off(
      timers, credit(timers, owed_ns(timers, cpu_ns) - (int64_t)unseen_ns, unseen_ns));
}
