// The calls that one thread has open, for one tool. Frames form a tree with a node for each call
// path, and the top is the path that is running. Each call keeps a memo of its frame, so however
// control has jumped, the top is right again as soon as a call returns.
#ifndef RT_SERVICES_FRAMES_H
#define RT_SERVICES_FRAMES_H

#include "abi/clock.h"
#include "services/call_lines.h"
#include "services/event_counts.h"
#include "services/state.h"
#include "services/timeline.h"

typedef enum {
  // The settings leave it out, though perhaps not its callees.
  FRAME_UNSEEN,
  FRAME_RECORDED,
  // There was no memory for it, so there is none for its callees.
  FRAME_DROPPED,
} FrameState;

enum { RECENT_FRAMES = 1 << 11 };

typedef struct Frame {
  // Inlined hooks use these four.
  uintptr_t key;
  uint64_t *calls;
  struct Frame *caller;
  // Where its latest call has its stack frame.
  uintptr_t stack_frame;

  // Of the calls on its path, regions aside. It is odd.
  uintptr_t hash;
  // The row that its time goes to, and the one that its callees' rows go under. They differ past
  // the deepest path. A frame that is not recorded has those of its caller.
  StoreRow *row, *branch;
  const struct instrumentor_site *site;
  // The innermost frame of its path, perhaps itself, whose function is not further out too. Those
  // frames are its folded path; and this is the row of that, once it is needed.
  struct Frame *outermost;
  StoreRow *folded_row;
  // The callees of one frame form a binary trie.
  struct Frame *callees, *siblings[2];
  KnownOrigin *known_origins;
  Ref place;
  // How many frames its path has; and how many from the outermost selected one, or 0.
  uint32_t length, depth;
  uint32_t window;
  uint16_t row_depth;
  uint8_t state, open_regions;
  // It began outside the time that the settings ask for.
  bool is_outside_window;
  // The tree is full, so this frame serves one call after another.
  bool is_spare;
  bool is_on_timeline;
  // No row stands for its whole path. It has a folded one, or on a timeline none.
  bool lacks_own_row;
} Frame;

typedef struct {
  Frame *frame;
  // The frame's row has the line of the call with this origin.
  uintptr_t origin;
} RecentFrame;

// The address of a call's frame, or the hash of a spare one. 0 if the call has no frame.
typedef uintptr_t Memo;

typedef struct {
  Frame *top;
  // The stack pointer of the hook that is running, or 0.
  uintptr_t hook_stack;
  // Part of every key. It changes whenever what the frames know may no longer hold.
  uintptr_t salt;
  // The services that the tool's shape has.
  uint8_t services;
  uint32_t window, deepest;
  // Calls are recorded if they start between these ticks.
  uint64_t window_start, window_end;
  bool has_time_limits;
  // The same as in the thread's ToolServices.
  EventGroup *events;
  // The OpenMP team that the thread last joined as a worker.
  const void *team;
  // Frames that were never used, and how many there have been.
  Frame *fresh, *fresh_end, *spares;
  size_t frame_count;
  // The row of the thread's first call, and that of its last sample.
  StoreRow *first_row, *last_row;
  // The rows of sampled instructions, which have as much room again as those of paths; and those
  // of the instructions that made calls. These have no limit of their own, but a path has only a
  // few.
  uint32_t sampled_row_count, origin_row_count;
  // Calls that no row counts go here.
  uint64_t uncounted;
  Track *track;
  // The track's generation when the frames last saw it. After a change they point into an old
  // store.
  uint32_t generation;
  bool needs_repair;
  Timeline timeline;
  // It stands for no call.
  Frame root;
  // A cache, by caller, site and origin. An empty entry has the root, which is no callee.
  RecentFrame recent[RECENT_FRAMES];
} Frames;

// An origin is the address after the instruction that has made a call, or 0 if that is not known.
static inline RecentFrame *frames_recent(Frames *frames, const Frame *caller,
                                         const struct instrumentor_site *site, uintptr_t origin) {
  return &frames->recent[((uintptr_t)caller / _Alignof(Frame) + origin + (unsigned)site->id) %
                         RECENT_FRAMES];
}

// Null unless the cache has the frame.
static inline Frame *frames_known_callee(Frames *frames, const Frame *caller,
                                         const struct instrumentor_site *site, uintptr_t origin,
                                         uintptr_t key) {
  const RecentFrame *recent = frames_recent(frames, caller, site, origin);
  Frame *frame = recent->frame;
  __builtin_assume(frame);
  return LIKELY(recent->origin == origin && frame->caller == caller && frame->key == key) ? frame
                                                                                          : NULL;
}

static inline uintptr_t frame_key(const struct instrumentor_site *site, uint64_t salt) {
  return (uintptr_t)site + (uintptr_t)salt;
}

// Whether a callee with that stack frame has been inlined, after it got its hook.
static inline bool callee_is_inlined(const Frame *caller, uintptr_t stack_frame) {
  return caller->stack_frame == stack_frame;
}

static inline Memo frame_memo(const Frame *frame) {
  return UNLIKELY(frame->is_spare) ? frame->hash : (Memo)frame;
}

static inline bool frames_have(const Frames *frames, unsigned any_of_services) {
  return frames->services & any_of_services;
}

// Only the record of a tool that follows calls has them.
static inline Frames *frames_of(const ToolThread *thread) {
  return (Frames *)(tool_services(thread) + 1);
}

static inline ToolThread *thread_of_frames(Frames *frames) {
  return (ToolThread *)((ToolServices *)frames - 1) - 1;
}

// Takes up the thread's track. It needs the lock, and is false if there is no room.
bool frames_bind(ToolThread *thread);
// Takes up the settings and the track, and leaves no call open.
void frames_reset(Frames *frames);

// The slow halves of the functions below.
bool frames_can_interrupt(const Frames *frames, uintptr_t stack);
void frames_begin_window(Frames *frames);
// Null if there is no memory.
Frame *frames_find_callee(Frames *frames, const struct instrumentor_site *site,
                          bool is_outside_window, uintptr_t origin);

#define FAST_PATH __attribute__((always_inline)) static inline

// False if this hook interrupted another.
FAST_PATH bool frames_begin_hook(Frames *frames) {
  // This is a fixed distance from the stack pointer of the instrumented function.
  uintptr_t stack = (uintptr_t)__builtin_frame_address(0);
  if (UNLIKELY(frames->hook_stack) && !frames_can_interrupt(frames, stack))
    return false;
  frames->hook_stack = stack;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  frames->salt = (uintptr_t)kit_header(own_pages())->salt;
  if (UNLIKELY(frames->window != frames->track->header->window))
    frames_begin_window(frames);
  return true;
}

FAST_PATH void frames_end_hook(Frames *frames) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  frames->hook_stack = 0;
}

// Never earlier than the last reading: the counters of two cores may differ by a little.
FAST_PATH uint64_t frames_read_clock(const Frames *frames) {
  const StoreTrack *record = frames->track->record;
  uint64_t now = clock_ticks(), limit = __atomic_load_n(&record->limit_ticks, __ATOMIC_RELAXED);
  now = now < limit ? now : limit;
  return now > record->last_ticks ? now : record->last_ticks;
}

// Gives the time since the last event to the row that has run, and lets another run.
FAST_PATH void frames_switch_row(Frames *frames, StoreRow *from, const StoreRow *to) {
  if (!frames_have(frames, TIMES_FRAMES) || from == to)
    return;
  StoreTrack *record = frames->track->record;
  uint64_t now = frames_read_clock(frames), elapsed = now - record->last_ticks;
  record->last_ticks = now;
  from->columns[SELF_COLUMN] += elapsed;
  record->running_row = to->index;
  if (UNLIKELY(frames->events))
    event_group_charge(frames->events, from);
}

// `frame` is a callee of the top. One that is not new goes on with a call that began elsewhere.
FAST_PATH void frames_push(Frames *frames, Frame *frame, bool is_new) {
  if (!frames_have(frames, USES_TIMELINE)) {
    frames_switch_row(frames, frames->top->row, frame->row);
    *frame->calls += is_new;
  } else if (frame->state == FRAME_RECORDED && LIKELY(!frames->timeline.is_full)) {
    frame->is_on_timeline =
        timeline_begin_call(&frames->timeline, frame->place, frames_read_clock(frames), is_new);
  } else {
    frame->is_on_timeline = false;
    frames->track->record->dropped += is_new && frame->state != FRAME_UNSEEN;
  }
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  frames->top = frame;
}

FAST_PATH void frames_pop(Frames *frames) {
  const Frame *frame = frames->top;
  if (frame->is_on_timeline)
    timeline_end_call(&frames->timeline, frames_read_clock(frames));
  frames_switch_row(frames, frame->row, frame->caller->row);
  frames->top = frame->caller;
}

FAST_PATH Memo frames_enter(Frames *frames, const struct instrumentor_site *site, uintptr_t origin,
                            uintptr_t stack_frame) {
  uint64_t now = UNLIKELY(frames->has_time_limits) ? clock_ticks() : 0;
  bool is_outside_window = now < frames->window_start || now >= frames->window_end;
  Frame *frame = frames_known_callee(frames, frames->top, site, origin,
                                     frame_key(site, frames->salt) + is_outside_window);
  if (UNLIKELY(!frame)) {
    frame = frames_find_callee(frames, site, is_outside_window, origin);
    if (!frame)
      return 0;
  }
  frame->stack_frame = stack_frame;
  frames_push(frames, frame, true);
  return frame_memo(frame);
}

#endif
