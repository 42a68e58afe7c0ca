// The usual signal is the one that the C library keeps for itself, to cancel threads. It lets no
// program block that, wait for it or handle it. What is not from the timers goes on to the
// library's own handler.
#include "services/sampler.h"

#include "core/entry.h"
#include "core/text.h"
#include "services/masks.h"
#include "services/patience.h"
#include "services/samples.h"
#include "services/waits.h"

#if defined(__x86_64__)
#define RETURN_FROM_SIGNAL "movq $15, %rax\nsyscall"
#elif defined(__i386__)
#define RETURN_FROM_SIGNAL "movl $173, %eax\nint $0x80"
#endif

#ifdef RETURN_FROM_SIGNAL
// The kernel leaves this to the C library. Unwinders know these very instructions, if no unwind
// table covers them or the byte before.
__asm__(".pushsection .text\nnop\nreturn_from_signal: " RETURN_FROM_SIGNAL "\n.popsection");
__attribute__((visibility("hidden"))) void return_from_signal(void);
enum { HAS_RESTORER = 0x04000000 };
#else
enum { HAS_RESTORER = 0 };
#endif

// It runs with the mask that it has asked for, since it may never return.
static void pass_on(const SignalAction *action, int number, siginfo_t *signal,
                    ucontext_t *context) {
  if (action->handler <= (uintptr_t)SIG_IGN)
    return;
  uint64_t mask = mask_of_context(context) | mask_of_action(action) | UINT64_C(1) << (number - 1);
  SYSTEM(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  ((void (*)(int, siginfo_t *, void *))action->handler)(number, signal, context);
}

static void take_sample(Thread *thread, Process *process, const siginfo_t *signal,
                        const ucontext_t *context) {
  // A process that is killed cannot settle at its end, so it does about four times a second.
  enum { SETTLING_SHIFT = 28 };
  Timers *timers = &thread_services(thread)->timers;
  uint64_t round = timers->credited_ns >> SETTLING_SHIFT;
  Elapsed elapsed = timers_account(timers, process, signal);
  if (elapsed.sampled_ns || elapsed.unseen_ns) {
    samples_take(thread, process, context, elapsed);
    samples_add_own_cost(thread, process, timers_end_sample(timers));
  }
  if (timers->credited_ns >> SETTLING_SHIFT != round) {
    samples_settle_process(process);
    masks_caution_of_handlers(process);
  }
}

static void on_signal(int number, siginfo_t *signal, void *context) {
  Process *process = own_pages()->copy->process;
  if (!timers_have_sent(process, signal)) {
    pass_on(&process->services->earlier_action, number, signal, context);
    return;
  }
  Thread *thread = process->witness->is_current ? thread_find(process) : NULL;
  if (!thread)
    return;
  ThreadServices *own = thread_services(thread);
  __atomic_store_n(&own->is_in_handler, true, __ATOMIC_SEQ_CST);
  if (own->timers.is_running &&
      !__atomic_load_n(&process->services->is_sampling_over, __ATOMIC_SEQ_CST))
    take_sample(thread, process, signal, context);
  __atomic_store_n(&own->is_in_handler, false, __ATOMIC_RELEASE);
}

static void exchange_action(const Process *process, const SignalAction *action, SignalAction *old) {
  SYSTEM(SYS_rt_sigaction, timers_signal(process), action, old, sizeof(uint64_t));
}

// No handler of the program's is to run on our stack, or in the middle of a sample.
void sampler_install_handler(const Copy *copy, SignalAction *old) {
  Services *services = copy->process->services;
  SignalAction action = {.flags = SA_SIGINFO | SA_RESTART | HAS_RESTORER |
                                  (services->has_small_signal_stack ? 0 : SA_ONSTACK),
                         .mask = {UINT32_MAX, UINT32_MAX}};
  // In the initialiser, these addresses would need relocations.
  action.handler = services->handler = (uintptr_t)on_signal;
#ifdef RETURN_FROM_SIGNAL
  action.restorer = (uintptr_t)return_from_signal;
#endif
  exchange_action(copy->process, &action, old);
  services->sampler = copy;
  copy_services(copy)->has_handled_samples = true;
}

static bool has_our_handler(const Process *process, SignalAction *action) {
  exchange_action(process, NULL, action);
  return action->handler == process->services->handler;
}

// The C library installs its handler when it first cancels a thread. We notice that after a call
// from instrumented code, or when a sampled thread starts or ends.
static void take_signal_back(Process *process) {
  Services *services = process->services;
  SignalAction action = {0};
  if (services->sampler && timers_signal(process) == USUAL_SAMPLING_SIGNAL &&
      !has_our_handler(process, &action) && action.handler)
    copy_services(services->sampler)->install_sampler(services->sampler, &services->earlier_action);
}

static void keep_off_signal_stacks(Process *process) {
  Services *services = process->services;
  services->has_small_signal_stack = true;
  if (services->sampler && has_our_handler(process, &(SignalAction){0}))
    copy_services(services->sampler)->install_sampler(services->sampler, NULL);
}

void __instrumentor_core_before_signal_stack(size_t size) {
  const Copy *copy = own_pages()->copy;
  Lock lock;
  if (copy && !signal_stack_suffices(size) && process_lock(copy->process, &lock)) {
    keep_off_signal_stacks(copy->process);
    process_unlock(&lock);
  }
}

void __instrumentor_core_after_cancel(void) {
  const Copy *copy = own_pages()->copy;
  Lock lock;
  if (copy && process_lock(copy->process, &lock)) {
    take_signal_back(copy->process);
    process_unlock(&lock);
  }
}

// This does for a chosen signal what the C library does for its own.
void __instrumentor_core_after_masking(void) {
  const Copy *copy = own_pages()->copy;
  if (!copy || timers_signal(copy->process) == USUAL_SAMPLING_SIGNAL ||
      !process_is_own(copy->process))
    return;
  const Thread *thread = thread_find(copy->process);
  uint64_t signal = mask_of_sampling(copy->process);
  if (thread && thread_services(thread)->timers.is_running)
    SYSTEM(SYS_rt_sigprocmask, SIG_UNBLOCK, &signal, NULL, sizeof signal);
}

void sampler_before_ending(Process *process) {
  const Thread *thread = thread_find(process);
  uint64_t blocked = 0;
  SYSTEM(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof blocked);
  if (thread && blocked & mask_of_sampling(process))
    timers_prepare_exec(&thread_services(thread)->timers, process);
}

// glibc's thread for SIGEV_THREAD timers waits for that signal, and would lose it to our handler.
static bool is_of_c_library(const Thread *thread, const Lock *lock) {
  return timers_signal(lock->process) == USUAL_SAMPLING_SIGNAL &&
         lock->signal_mask & mask_of_sampling(lock->process) &&
         thread->id != lock->process->identity.pid;
}

void sampler_start_thread(Thread *thread, Copy *copy, Lock *lock) {
  Process *process = copy->process;
  Services *services = process->services;
  ThreadServices *own = thread_services(thread);
  if (own->timers.is_running || !process->is_enabled || copy->has_stopped ||
      services->is_sampling_over || is_of_c_library(thread, lock))
    return;
  if (!services->sampler)
    sampler_install_handler(copy, &services->earlier_action);
  take_signal_back(process);
  if (!signal_stack_provide(&own->signal_stack))
    keep_off_signal_stacks(process);
  waits_prepare_thread(thread, process);
  // The watcher reads these as soon as the timers run.
  own->watched_ns = system_nanoseconds() - thread_cpu_ns(thread->id);
  own->first_path = own->last_path = NULL;
  __atomic_thread_fence(__ATOMIC_RELEASE);
  timers_start(&own->timers, process);
  if (services->accounted_pid != process->identity.pid)
    services->accounted_ns = system_read_clock(CLOCK_PROCESS_CPUTIME_ID);
  services->accounted_pid = process->identity.pid;
  // Many programs start their threads with every signal blocked.
  lock->signal_mask &= ~mask_of_sampling(process);
}

// Valgrind cannot deliver a last signal once the signal stack has gone, so it is let in before.
void sampler_before_thread_ends(Thread *thread, Process *process) {
  Timers *timers = &thread_services(thread)->timers;
  Lock lock;
  if (!timers->is_running)
    return;
  samples_settle_thread(thread, process);
  if (process_lock(process, &lock)) {
    timers_stop(timers);
    process_unlock(&lock);
  }
}

void sampler_stop_thread(Thread *thread, Process *process) {
  ThreadServices *own = thread_services(thread);
  timers_stop(&own->timers);
  signal_stack_withdraw(&own->signal_stack);
  file_release(&own->wait_file);
  take_signal_back(process);
}

static void stop_timers(uint64_t key, uint64_t thread, void *context) {
  (void)key, (void)context;
  timers_stop(&thread_services(map_pointer(&thread))->timers);
  file_release(&thread_services(map_pointer(&thread))->wait_file);
}

typedef struct {
  Process *process;
  Patience patience;
} Wait;

static void wait_for_handler(uint64_t key, uint64_t thread, void *wait) {
  while (key != thread_pointer() &&
         __atomic_load_n(&thread_services(map_pointer(&thread))->is_in_handler, __ATOMIC_SEQ_CST) &&
         patience_lasts(&((Wait *)wait)->patience))
    continue;
}

static bool is_runnable(Process *process, uint32_t id) {
  char path[sizeof "/proc/self/task/4294967295/stat"];
  text_format(path, sizeof path, "/proc/self/task/%u/stat", id);
  long length;
  char *status = file_read(&process->heap, path, &length);
  while (status && length && status[length] != ')')
    length--;
  bool runs = status && (text_after(status + length, ") R") || text_after(status + length, ") D"));
  heap_free(&process->heap, status);
  return runs;
}

static void wait_for_progress(const Thread *thread, const Wait *wait) {
  enum { ENOUGH_NS = 200000 };
  uint64_t start_ns = thread_cpu_ns(thread->id);
  while (is_runnable(wait->process, thread->id) &&
         thread_cpu_ns(thread->id) - start_ns < ENOUGH_NS && patience_lasts(&wait->patience))
    continue;
}

// A handler has some instructions before it sets its flag, and some after it clears it.
static void wait_for_return(uint64_t key, uint64_t thread, void *wait) {
  if (key == thread_pointer())
    return;
  wait_for_progress(map_pointer(&thread), wait);
  wait_for_handler(key, thread, wait);
  wait_for_progress(map_pointer(&thread), wait);
}

static void wait_for_threads(Process *process, instrumentor_map_visitor *wait) {
  if (process_is_own(process))
    map_visit(&process->recording->threads, wait, &(Wait){process, patience_start()});
}

void sampler_end(Process *process) {
  __atomic_store_n(&process->services->is_sampling_over, true, __ATOMIC_SEQ_CST);
  if (process->services->sampler)
    wait_for_threads(process, wait_for_handler);
}

void sampler_leave_copy(const Copy *copy) {
  if (copy_services(copy)->has_handled_samples && !copy->is_permanent)
    wait_for_threads(copy->process, wait_for_return);
}

void sampler_forget_copy(const Copy *copy) {
  Process *process = copy->process;
  Services *services = process->services;
  if (services->sampler != copy)
    return;
  take_signal_back(process);
  bool is_ours = has_our_handler(process, &(SignalAction){0});
  if (!is_ours)
    log_message(&process->log, LOG_WARN,
                "the program has taken over signal %u, so there are no samples from then on; "
                "set " SETTING_PREFIX "SAMPLING_SIGNAL to another",
                (unsigned)timers_signal(process));
  if (is_ours && process->copies) {
    copy_services(process->copies)->install_sampler(process->copies, NULL);
    return;
  }
  services->sampler = NULL;
  file_release(&services->memory_file);
  // A child that has not recorded has only its parent's numbers for timers.
  if (process->witness->is_current) {
    Thread *own = thread_find(process);
    if (own && !copy->is_permanent)
      sampler_stop_thread(own, process);
    map_visit(&process->recording->threads, stop_timers, NULL);
  }
  // A signal may still be on its way, and the default action of most is to kill. The executable's
  // code stays, and so can its handler and signal stack.
  is_ours &= !copy->is_permanent;
  if (is_ours && services->earlier_action.handler == (uintptr_t)SIG_DFL)
    exchange_action(process, &(SignalAction){.handler = (uintptr_t)SIG_IGN}, NULL);
  if (is_ours)
    exchange_action(process, &services->earlier_action, NULL);
}
