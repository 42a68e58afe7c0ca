#include "services/sampler.h"

#include "core/anchor.h"
#include "services/frames.h"
#include "services/objects.h"

#include <ucontext.h>

#if defined(__x86_64__)
#define INTERRUPTED_AT(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define RETURN_FROM_SIGNAL "movq $15, %rax\nsyscall"
#elif defined(__i386__)
#define INTERRUPTED_AT(context) ((context)->uc_mcontext.gregs[REG_EIP])
#define RETURN_FROM_SIGNAL "movl $173, %eax\nint $0x80"
#elif defined(__riscv)
#define INTERRUPTED_AT(context) ((context)->uc_mcontext.__gregs[REG_PC])
#else
#define INTERRUPTED_AT(context) ((context)->uc_mcontext.pc)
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

// Null if the tool is not recording this thread's time just now.
static const Frame *sampled_frame(const ToolThread *thread, const Process *process) {
  if (!shape_has(thread->tool->shape, SAMPLES_FRAMES))
    return NULL;
  const Frames *frames = frames_of(thread);
  const Frame *top = __atomic_load_n(&frames->top, __ATOMIC_RELAXED);
  bool is_recording =
      top && !frames->hook_stack && frames->track->generation == process->recording->generation &&
      frames->window == frames->track->header->window && !frames->track->header->is_dormant &&
      frames->track->record->limit_ticks == UINT64_MAX;
  return is_recording && (top->depth || !*process->settings.texts[SETTING_SELECTED_REGIONS]) ? top
                                                                                             : NULL;
}

static void add_sample(Frames *frames, const Frame *top, Ref code, Elapsed elapsed) {
  Track *track = frames->track;
  bool has_own_row = top->state == FRAME_RECORDED || !top->length;
  StoreRow *row = code && has_own_row ? track_callee(track, top->row, code) : NULL;
  (row ? row : top->row)->columns[SELF_COLUMN] += elapsed.sampled_ns;
  track->root->columns[SELF_COLUMN] += elapsed.unseen_ns;
  track->record->samples += elapsed.sampled_ns != 0;
  if (frames->events)
    event_group_charge(frames->events, top->row);
}

static void take_sample(Process *process, const Thread *thread, uintptr_t address,
                        Elapsed elapsed) {
  for (ToolThread *each = thread->tools; each; each = each->next) {
    const Frame *top = sampled_frame(each, process);
    if (!top && !each->is_told_of_samples)
      continue;
    Lock lock;
    if (!process_lock(process, &lock))
      return;
    Ref code = top && elapsed.sampled_ns ? objects_place_of(process, address) : 0;
    KitFunction *tell = process_find_callback(process, each->tool, ON_SAMPLE);
    process_unlock(&lock);
    if (top)
      add_sample(frames_of(each), top, code, elapsed);
    if (tell && elapsed.sampled_ns)
      ((void (*)(uint64_t))tell)(elapsed.sampled_ns);
  }
}

static void on_signal(int number, siginfo_t *signal, void *context) {
  Process *process = own_pages()->copy->process;
  Thread *thread = process->witness->is_current ? thread_find(process) : NULL;
  const SignalAction *earlier = &process->services->earlier_action;
  Elapsed elapsed;
  if (thread && timers_account(&thread_services(thread)->timers, signal, &elapsed)) {
    if (elapsed.sampled_ns || elapsed.unseen_ns)
      take_sample(process, thread, (uintptr_t)INTERRUPTED_AT((ucontext_t *)context), elapsed);
  } else if (earlier->handler > (uintptr_t)SIG_IGN && signal->si_code != POLL_IN) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    ((void (*)(int, siginfo_t *, void *))earlier->handler)(number, signal, context);
  }
}

static void exchange_action(const SignalAction *action, SignalAction *old) {
  SYSTEM(SYS_rt_sigaction, TIMER_SIGNAL, action, old, sizeof(uint64_t));
}

// No handler of the program's is to run on our stack, or in the middle of a sample.
void sampler_install_handler(const Copy *copy, SignalAction *old) {
  SignalAction action = {.flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | HAS_RESTORER,
                         .mask = {UINT32_MAX, UINT32_MAX}};
  // In the initialiser, these addresses would need relocations.
  action.handler = (uintptr_t)on_signal;
#ifdef RETURN_FROM_SIGNAL
  action.restorer = (uintptr_t)return_from_signal;
#endif
  exchange_action(&action, old);
  copy->process->services->sampler = copy;
}

void sampler_start_thread(Thread *thread, Copy *copy, Lock *lock) {
  Process *process = copy->process;
  if (thread_services(thread)->timers.is_running || !process->is_enabled || copy->has_stopped)
    return;
  if (!process->services->sampler)
    sampler_install_handler(copy, &process->services->earlier_action);
  timers_start(&thread_services(thread)->timers, process);
  thread_services(thread)->watched_ns =
      system_nanoseconds() - thread_services(thread)->timers.cpu_ns;
  // Many programs start their threads with every signal blocked.
  lock->signal_mask &= ~(UINT64_C(1) << (TIMER_SIGNAL - 1));
}

void sampler_stop_thread(Thread *thread, Process *process) {
  uint64_t unseen_ns = timers_unseen_ns(&thread_services(thread)->timers);
  for (ToolThread *each = thread->tools; each; each = each->next)
    if (sampled_frame(each, process))
      each->track.root->columns[SELF_COLUMN] += unseen_ns;
  timers_stop(&thread_services(thread)->timers, true);
}

static void stop_timers(uint64_t key, uint64_t thread, void *context) {
  (void)key, (void)context;
  timers_stop(&thread_services(map_pointer(&thread))->timers, false);
}

void sampler_forget_copy(const Copy *copy) {
  Process *process = copy->process;
  if (process->services->sampler != copy)
    return;
  SignalAction action = {0};
  exchange_action(NULL, &action);
  bool is_ours = action.handler == (uintptr_t)on_signal;
  if (!is_ours)
    log_message(&process->log, LOG_WARN,
                "the program has taken over SIGURG, so there are no samples from then on");
  if (is_ours && process->copies) {
    copy_services(process->copies)->install_sampler(process->copies, NULL);
    return;
  }
  process->services->sampler = NULL;
  // A child that has not recorded has only its parent's numbers for timers.
  if (process->witness->is_current) {
    Thread *own = thread_find(process);
    if (own)
      sampler_stop_thread(own, process);
    map_visit(&process->recording->threads, stop_timers, NULL);
  }
  if (is_ours)
    exchange_action(&process->services->earlier_action, NULL);
}

void sampler_add_wait(const Thread *thread, const Process *process, uint64_t nanoseconds) {
  for (const ToolThread *each = thread->tools; each; each = each->next) {
    const Frame *top = sampled_frame(each, process);
    if (top) {
      top->row->columns[WAITED_COLUMN] += nanoseconds;
      each->track.record->waits++;
    }
  }
}
