#include "core/frames.h"

#include "core/text.h"

#include <signal.h>

enum { FIRST_FRAMES = 20, MOST_FRAMES = 1 << 20 };

static void set_window(Frames *frames) {
  const Process *process = frames->track.process;
  const StoreHeader *header = frames->track.header;
  StoreTrack *record = frames->track.record;
  frames->kind = frames->track.shape->calls;
  frames->window = record->window = header->window;
  frames->deepest = UINT32_MAX;
  frames->window_start = 0;
  frames->window_end = UINT64_MAX;
  if (frames->kind >= CALLS_TIMED) {
    uint64_t depth = process_setting(process, SETTING_MAX_DEPTH),
             rate = clock_ratio(UINT64_C(1) << 32, header->tick_length);
    uint64_t delay = clock_scale(process_setting(process, SETTING_TRACE_DELAY), rate);
    uint64_t duration = clock_scale(process_setting(process, SETTING_TRACE_DURATION), rate);
    uint64_t start = header->awaits_attach ? header->window_start : process->start_ticks;
    frames->deepest = depth && depth < UINT32_MAX ? (uint32_t)depth : UINT32_MAX;
    frames->window_start = delay ? start + delay : 0;
    frames->window_end = duration ? start + delay + duration : UINT64_MAX;
  }
  record->limit_ticks = frames->window_end;
  // The bottom frame lies above every stack.
  *frames->bottom =
      (Frame){.stack = UINTPTR_MAX, .row = frames->track.root, .branch = frames->track.root};
}

static void forget_calls(Frames *frames) {
  frames->top = frames->bottom;
  frames->excess = 0;
  frames->handler = 0;
}

bool frames_start(Frames *frames) {
  frames->bottom = heap_allocate(&frames->track.process->heap, FIRST_FRAMES * sizeof(Frame));
  if (!frames->bottom)
    return false;
  frames->last = frames->bottom + FIRST_FRAMES - 1;
  forget_calls(frames);
  set_window(frames);
  return true;
}

void frames_continue(Frames *frames) {
  frames->hook_stack = UINTPTR_MAX;
  set_window(frames);
  if (frames->kind >= CALLS_TIMED && frames->track.header->awaits_attach)
    forget_calls(frames);
  for (Frame *frame = frames->bottom + 1; frame <= frames->top; frame++)
    frames_open(frames, frame, false);
  frames->hook_stack = 0;
}

// Each thread clears its own track, so nothing is ever wiped under a running hook. Calls that
// began while it was dormant are not on its stack, and those from before may have ended unseen.
void frames_begin_window(Frames *frames) {
  frames->window = frames->track.header->window;
  if (frames->kind < CALLS_TIMED)
    return;
  track_clear(&frames->track);
  forget_calls(frames);
  set_window(frames);
}

__attribute__((noinline)) static void pop(Frames *frames) {
  frames_pop(frames);
  frames->excess = 0;
}

void frames_close_all(Frames *frames) {
  frames->hook_stack = UINTPTR_MAX;
  if (frames->window != frames->track.header->window)
    frames_begin_window(frames);
  while (frames->top != frames->bottom &&
         (frames->kind < CALLS_TIMED || !frames->track.header->is_dormant))
    pop(frames);
  forget_calls(frames);
  frames->hook_stack = 0;
}

bool frames_grow(Frames *frames) {
  size_t count = (size_t)(frames->last - frames->bottom) + 1,
         capacity = 2 * count < MOST_FRAMES ? 2 * count : MOST_FRAMES;
  Heap *heap = &frames->track.process->heap;
  Frame *old = frames->bottom,
        *larger = count < capacity ? heap_allocate(heap, capacity * sizeof(Frame)) : NULL;
  Lock lock;
  // A signal handler's hooks may read the frames, so they move while signals are held off.
  if (!larger || !process_lock(frames->track.process, &lock)) {
    heap_free(heap, larger);
    frames->track.record->dropped += frames->kind != CALLS_STACKED;
    frames->excess++;
    return false;
  }
  frames->bottom = memcpy(larger, old, count * sizeof(Frame));
  frames->top = larger + count - 1;
  frames->last = larger + capacity - 1;
  process_unlock(&lock);
  heap_free(heap, old);
  return true;
}

static bool is_on_signal_stack(void) {
  stack_t stack = {0};
  SYSTEM(SYS_sigaltstack, NULL, &stack);
  return stack.ss_flags & SS_ONSTACK;
}

// A hook that a signal handler jumped out of is known by its stack pointer.
bool frames_can_interrupt(const Frames *frames, uintptr_t stack) {
  return stack >= frames->hook_stack && !is_on_signal_stack();
}

static bool has_open_handler(const Frames *frames) {
  const Frame *handler = frames->bottom + frames->handler;
  return frames->handler && handler <= frames->top && handler->stack > handler[-1].stack;
}

// Calls that lie below the stack pointer were left without their exit hook, as by longjmp. So were
// those on a signal stack that is no longer in use.
void frames_pop_abandoned(Frames *frames, uintptr_t stack, const char *entered) {
  if (frames->top->stack < stack || has_open_handler(frames)) {
    if (!is_on_signal_stack())
      while (has_open_handler(frames) || frames->top->stack < stack)
        pop(frames);
    else if (!has_open_handler(frames))
      frames->handler = (uint32_t)(frames->top - frames->bottom) + 1;
  }
  // An inlined callee shares its caller's stack pointer, but no function is inlined into itself.
  if (frames->top->stack == stack && frames->top->name == entered)
    pop(frames);
}

// Nothing matches if the call began before the recording did.
void frames_leave_out_of_turn(Frames *frames, const char *name, uintptr_t stack) {
  if (frames->excess && stack < frames->top->stack) {
    frames->excess--;
    return;
  }
  const Frame *frame = frames->top;
  while (frame != frames->bottom && (frame->name != name || frame->stack < stack))
    frame--;
  while (frame != frames->bottom && frames->top >= frame)
    pop(frames);
}
