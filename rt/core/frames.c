// The hooks of profile and trace, and one thread's stack of calls.
#include "core/calls.h"

#include "core/clock.h"
#include "core/memory.h"
#include "core/regions.h"
#include "core/settings.h"
#include "core/tool.h"

#include <errno.h>
#include <signal.h>

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
// In a function that is never inlined, this is a fixed distance from its caller's stack pointer.
#define CALLER_STACK ((uintptr_t)__builtin_frame_address(0))

// A site's state is its Function.
const int32_t __instrumentor_site_state_size = sizeof(Function *);

static uint32_t deepest;
// Calls are recorded if they start between these ticks.
static uint64_t window_start, window_end;

void frames_configure(void) {
  uint64_t delay = setting_number(SETTING_TRACE_DELAY);
  uint64_t duration = setting_number(SETTING_TRACE_DURATION);
  uint64_t depth = setting_number(SETTING_MAX_DEPTH);
  deepest = depth ? (uint32_t)depth : UINT32_MAX;
  window_start = delay ? clock_ticks() + delay : 0;
  window_end = duration ? clock_ticks() + delay + duration : UINT64_MAX;
}

// The bottom frame stands for no call, and lies above every stack.
void frames_reset(Thread *thread) {
  thread->top = thread->frames;
  *thread->top = (Frame){.stack = UINTPTR_MAX};
  thread->excess = 0;
  thread->handler = NULL;
}

__attribute__((always_inline)) static inline void open_frame(Thread *thread, Frame *frame,
                                                             bool is_new) {
  frame->record = frame[-1].record;
  frame->callee_ticks = 0;
  if (UNLIKELY(frame[-1].state == FRAME_DROPPED || !tool_open_call(thread, frame, is_new))) {
    frame->state = FRAME_DROPPED;
    thread->dropped += is_new;
  }
}

__attribute__((always_inline)) static inline void close_frame(Thread *thread, Frame *frame) {
  if (frame->state != FRAME_RECORDED)
    return;
  uint64_t end = clock_ticks();
  end = end < window_end ? end : window_end;
  // The counters of two cores may differ by a little.
  uint64_t earliest = frame->start + frame->callee_ticks;
  end = end > earliest ? end : earliest;
  frame[-1].callee_ticks += end - frame->start;
  tool_close_call(thread, frame, end);
}

void frames_close_all(Thread *thread) {
  for (Frame *frame = thread->top; frame != thread->frames; frame--)
    close_frame(thread, frame);
}

void frames_reopen_all(Thread *thread) {
  uint64_t now = clock_ticks();
  for (Frame *frame = thread->frames + 1; frame <= thread->top; frame++) {
    frame->start = now;
    if (frame->state == FRAME_RECORDED && now >= window_end)
      frame->state = FRAME_UNSEEN;
    if (frame->state == FRAME_RECORDED)
      open_frame(thread, frame, false);
  }
}

__attribute__((noinline)) static void pop(Thread *thread) {
  close_frame(thread, thread->top);
  thread->top--;
  thread->excess = 0;
}

__attribute__((noinline)) static bool is_on_signal_stack(void) {
  int error = errno;
  stack_t stack;
  bool found = sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_ONSTACK;
  errno = error;
  return found;
}

static bool has_open_handler(const Thread *thread) {
  const Frame *handler = thread->handler;
  return handler && handler <= thread->top && handler->stack > handler[-1].stack;
}

// Calls that lie below the stack pointer were left without their exit hook, as by longjmp. So were
// those on a signal stack that is no longer in use.
__attribute__((noinline)) static void pop_abandoned(Thread *thread, uintptr_t stack) {
  if (thread->top->stack >= stack && !has_open_handler(thread))
    return;
  if (is_on_signal_stack()) {
    if (!has_open_handler(thread))
      thread->handler = thread->top + 1;
    return;
  }
  while (has_open_handler(thread) || thread->top->stack < stack)
    pop(thread);
}

// Null if recording has stopped, or if this hook interrupted another. A hook that a signal handler
// jumped out of is known by its stack pointer, and no longer counts as running.
__attribute__((always_inline)) static inline Thread *begin_hook(uintptr_t stack, bool is_entry) {
  Thread *thread = current_thread;
  if (UNLIKELY(!thread)) {
    thread = is_entry ? thread_acquire(stack) : NULL;
    if (!thread)
      return NULL;
  } else if (UNLIKELY(thread->hook_stack) && (stack < thread->hook_stack || is_on_signal_stack())) {
    thread->dropped += is_entry;
    return NULL;
  }
  __atomic_store_n(&thread->hook_stack, stack, __ATOMIC_RELAXED);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (__atomic_load_n(&is_recording, __ATOMIC_ACQUIRE))
    return thread;
  __atomic_store_n(&thread->hook_stack, 0, __ATOMIC_RELEASE);
  return NULL;
}

__attribute__((always_inline)) static inline void end_hook(Thread *thread) {
  __atomic_store_n(&thread->hook_stack, 0, __ATOMIC_RELEASE);
}

// Threads that race here agree on the winner's copy.
__attribute__((noinline)) static const Function *describe(const struct instrumentor_site *site) {
  int error = errno;
  Function *function = memory_keep(sizeof *function), *winner = NULL;
  if (function) {
    *function = (Function){memory_keep_string(site->function), memory_keep_string(site->file),
                           site->line, regions_select(site->function)};
    __atomic_compare_exchange_n((Function **)site->state, &winner, function, false,
                                __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  }
  errno = error;
  return winner ? winner : function;
}

__attribute__((always_inline)) static inline void
push(Thread *thread, const struct instrumentor_site *site, uintptr_t stack) {
  const Function *function = __atomic_load_n((Function **)site->state, __ATOMIC_ACQUIRE);
  if (UNLIKELY(!function))
    function = describe(site);
  Frame *caller = thread->top, *frame = caller + 1;
  if (UNLIKELY(!function || frame == thread->frames + MOST_FRAMES)) {
    thread->dropped++;
    thread->excess += function != NULL;
    return;
  }
  frame->name = site->function;
  frame->stack = stack;
  frame->function = function;
  frame->depth = caller->depth ? caller->depth + 1 : function->is_selected;
  frame->state = FRAME_UNSEEN;
  frame->record = NULL;
  if (frame->depth && frame->depth <= deepest) {
    // Once there is no room, the clock is not worth reading.
    frame->start = caller->state == FRAME_DROPPED ? caller->start : clock_ticks();
    if (frame->start >= window_start && frame->start < window_end) {
      frame->state = FRAME_RECORDED;
      open_frame(thread, frame, true);
    }
  }
  thread->top = frame;
}

RARELY_CALLED static void enter(const struct instrumentor_site *site) {
  uintptr_t stack = CALLER_STACK;
  Thread *thread = begin_hook(stack, true);
  if (!thread)
    return;
  // An inlined callee shares its caller's stack pointer, but no function is inlined into itself.
  if (UNLIKELY(thread->top->stack <= stack)) {
    pop_abandoned(thread, stack);
    if (thread->top->stack == stack && thread->top->name == site->function)
      pop(thread);
  }
  push(thread, site, stack);
  end_hook(thread);
}

// Nothing matches if the call began before the recording did.
__attribute__((noinline)) static void leave_out_of_turn(Thread *thread, const char *name,
                                                        uintptr_t stack) {
  if (thread->excess && stack < thread->top->stack) {
    thread->excess--;
    return;
  }
  Frame *frame = thread->top;
  while (frame != thread->frames && (frame->name != name || frame->stack < stack))
    frame--;
  while (frame != thread->frames && thread->top >= frame)
    pop(thread);
}

RARELY_CALLED static void leave(const char *name) {
  uintptr_t stack = CALLER_STACK;
  Thread *thread = begin_hook(stack, false);
  if (!thread)
    return;
  Frame *frame = thread->top;
  if (UNLIKELY(frame->name != name || frame->stack < stack || thread->excess)) {
    leave_out_of_turn(thread, name, stack);
  } else {
    close_frame(thread, frame);
    thread->top = frame - 1;
  }
  end_hook(thread);
}

RARELY_CALLED static void land(void) {
  uintptr_t stack = CALLER_STACK;
  Thread *thread = begin_hook(stack, false);
  if (!thread)
    return;
  pop_abandoned(thread, stack);
  end_hook(thread);
}

// A hint, which begin_hook checks. Unlike an atomic load, this one folds into the comparison.
__attribute__((always_inline)) static inline bool seems_recording(void) {
  return *(const volatile char *)&is_recording;
}

void __instrumentor_pre_function(const struct instrumentor_site *site) {
  if (UNLIKELY(seems_recording()))
    enter(site);
}

// Strings are shared within a module, so this is the very pointer that the entry's site holds.
void __instrumentor_post_function(char *name) {
  if (UNLIKELY(seems_recording()))
    leave(name);
}

// After setjmp, which may have returned from a longjmp.
void __instrumentor_post_call(void) {
  land();
}

// Before exec and _exit.
__attribute__((noinline)) void __instrumentor_pre_call(void) {
  process_flush();
}
