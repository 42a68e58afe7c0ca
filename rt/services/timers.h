// The timers that interrupt a thread while it runs, and never while it waits. So no system call
// fails with EINTR because of them.
#ifndef RT_SERVICES_TIMERS_H
#define RT_SERVICES_TIMERS_H

#include "core/process.h"

#include <signal.h>

typedef struct {
  bool is_running;
  // The kernel's timer of CPU time fires at most once a tick, but also after a system call.
  int tick_timer;
  // A perf event fires as often as asked, but only outside the kernel. It lives in this mapping,
  // so it needs no descriptor. Null if the thread has none.
  void *event_page;
  uint64_t period_ns, event_period_ns;
  // The thread's CPU time up to here has been given to samples.
  uint64_t credited_ns;
  // Its CPU time at the last signal.
  uint64_t signal_ns;
  // The time of the ticks that have found it running, and in the kernel.
  uint64_t ticked_ns, kernel_ns;
  // How often it had waited when those were read.
  long wait_count;
  // After slow samples in a row, the next waits for this CPU time, and gets that of those between.
  uint64_t slow_samples, resume_ns, put_off_ns;
} Timers;

// For the calling thread. What a forked child has of its parent's is forgotten.
void timers_start(Timers *timers, Process *process);
// For the calling thread, which has the signal blocked. The signals of its perf event would outlast
// an exec, and kill the next program. If the exec fails, it goes on with the kernel's ticks.
void timers_prepare_exec(Timers *timers, const Process *process);
// For any thread of this process.
void timers_stop(Timers *timers);

typedef struct {
  // The CPU time that belongs to the interrupted code, and that which passed with no signal.
  uint64_t sampled_ns, unseen_ns;
} Elapsed;

// Whether the signal is from the timers of some thread, which may have stopped since.
bool timers_have_sent(const Process *process, const siginfo_t *signal);
// For the calling thread, whose timers are running and have sent the signal.
Elapsed timers_account(Timers *timers, const Process *process, const siginfo_t *signal);
// Follows a sample. If that was slow, this returns its CPU time, and puts the next ones off.
uint64_t timers_end_sample(Timers *timers);
// Takes all the time that no sample has had yet. Any thread may call it, with the id of the
// timers'.
Elapsed timers_settle(Timers *timers, uint32_t id);
// Of any thread of this process; 0 stands for the calling one.
uint64_t thread_cpu_ns(uint32_t id);
// Whether the settings, and any seccomp filter, let the core ask for perf events.
bool perf_is_allowed(const Process *process);
bool has_seccomp_filter(void);

static inline int timers_signal(const Process *process) {
  return (int)process_setting(process, SETTING_SAMPLING_SIGNAL);
}

static inline uint64_t mask_of_sampling(const Process *process) {
  return UINT64_C(1) << (timers_signal(process) - 1);
}

// Real-time signals are. If another is pending already, a second one is lost.
static inline bool timers_signal_is_queued(const Process *process) {
  return timers_signal(process) >= USUAL_SAMPLING_SIGNAL;
}

#endif
