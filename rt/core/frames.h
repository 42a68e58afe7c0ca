// One thread's stack of calls, for one tool. It stays true through exceptions, longjmp and signals,
// applies the settings, and records the calls in the thread's track.
#ifndef RT_CORE_FRAMES_H
#define RT_CORE_FRAMES_H

#include "abi/clock.h"
#include "abi/result_format.h"
#include "core/places.h"
#include "core/track.h"

typedef enum {
  // The settings leave it out, though perhaps not its callees.
  FRAME_UNSEEN,
  FRAME_RECORDED,
  // There was no room for it, so there is none for its callees.
  FRAME_DROPPED,
} FrameState;

typedef struct {
  const struct instrumentor_site *site;
  // The name as the hooks get it, and the stack pointer, tell which call an exit belongs to.
  const char *name;
  uintptr_t stack;
  // The row that its time goes to, and the one that its callees' rows go under. They differ past
  // the deepest path. A frame that is not recorded has those of its caller.
  StoreRow *row, *branch;
  // Counted from the outermost selected function; 0 outside of it.
  uint32_t depth;
  uint16_t path_length;
  uint8_t state;
} Frame;

typedef struct {
  // The bottom frame stands for no call.
  Frame *top, *bottom, *last;
  // The stack pointer of the hook that is running, or 0.
  uintptr_t hook_stack;
  CallKind kind;
  uint32_t window, deepest;
  // The position of the last call that began on a signal stack above its caller, or 0. It may have
  // ended since.
  uint32_t handler;
  // Calls deeper than the frames can hold.
  uint64_t excess;
  // Calls are recorded if they start between these ticks.
  uint64_t window_start, window_end;
  Track track;
} Frames;

// Both need an open track. The first starts with no open call, and is false if there is no memory.
bool frames_start(Frames *frames);
// Goes on in a new track, in which the open calls are not counted again. Takes the lock.
void frames_continue(Frames *frames);
// Ends every open call.
void frames_close_all(Frames *frames);

// The slow halves of the functions below.
bool frames_can_interrupt(const Frames *frames, uintptr_t stack);
void frames_begin_window(Frames *frames);
bool frames_grow(Frames *frames);
void frames_pop_abandoned(Frames *frames, uintptr_t stack, const char *entered);
void frames_leave_out_of_turn(Frames *frames, const char *name, uintptr_t stack);

#define FAST_PATH __attribute__((always_inline)) static inline

// False if this hook interrupted another.
FAST_PATH bool frames_begin_hook(Frames *frames, uintptr_t stack) {
  if (UNLIKELY(frames->hook_stack) && !frames_can_interrupt(frames, stack))
    return false;
  frames->hook_stack = stack;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (UNLIKELY(frames->window != frames->track.header->window))
    frames_begin_window(frames);
  return true;
}

FAST_PATH void frames_end_hook(Frames *frames) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  frames->hook_stack = 0;
}

// Never earlier than the last reading: the counters of two cores may differ by a little.
FAST_PATH uint64_t frames_read_clock(const Frames *frames) {
  uint64_t now = clock_ticks(), last = frames->track.record->last_ticks;
  now = now < frames->window_end ? now : frames->window_end;
  return now > last ? now : last;
}

// Gives the time since the last event to the row that has run, and lets another run.
FAST_PATH void frames_switch_row(Frames *frames, StoreRow *from, const StoreRow *to, uint64_t now) {
  StoreTrack *record = frames->track.record;
  uint64_t elapsed = now - record->last_ticks;
  record->last_ticks = now;
  from->columns[SELF_COLUMN] += elapsed;
  record->running_row = to->index;
}

FAST_PATH bool frames_record(Frames *frames, Frame *frame, Ref place, uint64_t now, bool is_new) {
  if (frames->kind == CALLS_IN_TIMELINE) {
    frames->track.record->last_ticks = now;
    return track_begin_call(&frames->track, place, now);
  }
  StoreRow *row = track_callee(&frames->track, frame->branch, place);
  if (UNLIKELY(!row))
    return false;
  if (frames->kind == CALLS_TIMED) {
    frames_switch_row(frames, frame->row, row, now);
    row->columns[CALLS_COLUMN] += is_new;
  }
  frame->row = row;
  if (LIKELY(frame->path_length < RESULT_DEEPEST_PATH)) {
    frame->branch = row;
    frame->path_length++;
  }
  return true;
}

// Fills in the rest of a frame that has its site.
FAST_PATH void frames_open(Frames *frames, Frame *frame, bool is_new) {
  const Frame *caller = frame - 1;
  frame->row = caller->row;
  frame->branch = caller->branch;
  frame->path_length = caller->path_length;
  frame->state = FRAME_UNSEEN;
  if (frames->kind == CALLS_STACKED)
    return;
  Place place = place_of(frames->track.process, frames->track.generation, frame->site);
  bool reads_clock = frames->kind >= CALLS_TIMED;
  frame->depth =
      caller->depth ? caller->depth + 1 : place.is_selected || !reads_clock || !place.ref;
  if (!frame->depth || frame->depth > frames->deepest)
    return;
  // Once there is no room, the clock is not worth reading.
  bool has_room = caller->state != FRAME_DROPPED && place.ref;
  uint64_t now = has_room && reads_clock ? frames_read_clock(frames) : frames->window_start;
  if (now < frames->window_start || now >= frames->window_end)
    return;
  frame->state = has_room && frames_record(frames, frame, place.ref, now, is_new) ? FRAME_RECORDED
                                                                                  : FRAME_DROPPED;
  if (UNLIKELY(frame->state == FRAME_DROPPED))
    frames->track.record->dropped += is_new;
}

FAST_PATH void frames_pop(Frames *frames) {
  const Frame *frame = frames->top;
  if (frame->state == FRAME_RECORDED && frames->kind == CALLS_TIMED) {
    frames_switch_row(frames, frame->row, frame[-1].row, frames_read_clock(frames));
  } else if (frame->state == FRAME_RECORDED && frames->kind == CALLS_IN_TIMELINE) {
    uint64_t now = frames_read_clock(frames);
    frames->track.record->last_ticks = now;
    track_end_call(&frames->track, now);
  }
  frames->top--;
}

FAST_PATH void frames_enter(Frames *frames, const struct instrumentor_site *site, uintptr_t stack) {
  if (UNLIKELY(frames->top->stack <= stack))
    frames_pop_abandoned(frames, stack, site->function);
  if (UNLIKELY(frames->top == frames->last) && !frames_grow(frames))
    return;
  Frame *frame = frames->top + 1;
  frame->site = site;
  frame->name = site->function;
  frame->stack = stack;
  frames_open(frames, frame, true);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  frames->top = frame;
}

FAST_PATH void frames_leave(Frames *frames, const char *name, uintptr_t stack) {
  if (UNLIKELY(frames->top->name != name || frames->top->stack < stack || frames->excess))
    frames_leave_out_of_turn(frames, name, stack);
  else
    frames_pop(frames);
}

#endif
