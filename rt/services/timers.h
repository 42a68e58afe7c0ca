// The timers that interrupt a thread while it runs, and never while it waits. So no system call
// fails with EINTR because of them.
#ifndef RT_SERVICES_TIMERS_H
#define RT_SERVICES_TIMERS_H

#include "core/process.h"

#include <signal.h>

// Hardly a program uses this signal, and one that has no handler ignores it, as after an exec.
enum { TIMER_SIGNAL = SIGURG };

typedef struct {
  bool is_running;
  // The kernel's timer of CPU time fires at most once a tick, but also after a system call.
  int tick_timer;
  // A perf event fires as often as asked, but only outside the kernel. It lives in this mapping,
  // so it needs no descriptor. Null if this user may not have one.
  void *event_page;
  void *signal_stack;
  uint64_t period_ns;
  // At the last tick, and what has been accounted for since.
  uint64_t cpu_ns, kernel_ns, sampled_ns;
} Timers;

// For the calling thread. What a forked child has of its parent's is forgotten.
void timers_start(Timers *timers, Process *process);
// For any thread of this process. Only the thread itself gives up its signal stack.
void timers_stop(Timers *timers, bool is_own);

typedef struct {
  // The CPU time that belongs to the interrupted code, and that which passed with no signal.
  uint64_t sampled_ns, unseen_ns;
} Elapsed;

// False if the signal is not from these timers.
bool timers_account(Timers *timers, const siginfo_t *signal, Elapsed *elapsed);
// The time that has passed with no signal, as the thread ends.
uint64_t timers_unseen_ns(Timers *timers);
// Of any thread of this process.
uint64_t thread_cpu_ns(uint32_t id);

#endif
