#include "services/frames.h"

#include "abi/result_format.h"
#include "core/places.h"
#include "core/text.h"
#include "services/labels.h"

#include <signal.h>

static void set_time_limits(Frames *frames) {
  const Process *process = frames->track->process;
  const StoreHeader *header = frames->track->header;
  uint64_t delay = clock_ticks_in(header, process_setting(process, SETTING_TRACE_DELAY));
  uint64_t duration = clock_ticks_in(header, process_setting(process, SETTING_TRACE_DURATION));
  uint64_t start = header->awaits_attach ? header->window_start : process->start_ticks;
  frames->window_start = delay ? start + delay : 0;
  frames->window_end = duration ? start + delay + duration : UINT64_MAX;
  frames->has_time_limits = delay || duration;
}

void frames_reset(Frames *frames) {
  uint64_t depth = process_setting(frames->track->process, SETTING_MAX_DEPTH);
  frames->services = frames->track->shape->services;
  frames->deepest = frames_have(frames, MEASURES_TIME) && depth && depth < UINT32_MAX
                        ? (uint32_t)depth
                        : UINT32_MAX;
  frames->window_end = UINT64_MAX;
  if (frames_have(frames, READS_CLOCK))
    set_time_limits(frames);
  StoreTrack *record = frames->track->record;
  record->limit_ticks = frames->window_end;
  frames->window = frames->root.window = record->window = frames->track->header->window;
  frames->root.row = frames->root.branch = frames->root.folded_row = frames->track->root;
  frames->root.outermost = &frames->root;
  frames->root.hash = 1;
  frames->first_row = frames->last_row = NULL;
  frames->sampled_row_count = frames->origin_row_count = 0;
  for (int i = 0; i < RECENT_FRAMES; i++)
    frames->recent[i].frame = &frames->root;
  frames->top = &frames->root;
}

// In a shared store, the process that had the track before may have ended within a call.
static void stop_running_row(const Track *track) {
  StoreTrack *record = track->record;
  uint64_t end = record->end_ticks < record->limit_ticks ? record->end_ticks : record->limit_ticks;
  if ((uint32_t)record->running_row < track->row_count && end > record->last_ticks)
    track_row_at(track, (uint32_t)record->running_row)->columns[SELF_COLUMN] +=
        end - record->last_ticks;
  record->running_row = 0;
}

bool frames_bind(ToolThread *thread) {
  Frames *frames = frames_of(thread);
  Track *track = frames->track = &thread->track;
  bool has_new_track = frames->generation != track->generation;
  if (has_new_track && shape_has(track->shape, USES_TIMELINE) &&
      !timeline_open(&frames->timeline, track)) {
    track->generation = 0;
    return false;
  }
  if (has_new_track && shape_has(track->shape, TIMES_FRAMES))
    stop_running_row(track);
  frames->generation = track->generation;
  if (!frames->top) {
    frames_reset(frames);
  } else if (has_new_track) {
    frames->needs_repair = true;
    // This keeps hooks out until then.
    frames->hook_stack = UINTPTR_MAX;
  }
  if (!thread->has_started) {
    track->record->limit_ticks = frames->window_end;
    frames->first_row = frames->last_row = NULL;
  }
  frames->events = tool_services(thread)->events;
  return true;
}

// Each thread clears its own track, so nothing is ever wiped under a running hook. Calls that
// began while it was dormant have no frames, and those from before may have ended unseen.
void frames_begin_window(Frames *frames) {
  frames->window = frames->track->header->window;
  if (!frames_have(frames, MEASURES_TIME))
    return;
  track_clear(frames->track);
  if (frames_have(frames, USES_TIMELINE))
    timeline_clear(&frames->timeline);
  frames_reset(frames);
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

// Frames are never freed, since a memo of one may turn up at any time.
static Frame *take_fresh(Frames *frames) {
  enum { FEWEST = 4, MOST = 1 << 12 };
  if (frames->fresh == frames->fresh_end) {
    size_t count = frames->frame_count < MOST ? frames->frame_count + FEWEST : MOST;
    frames->fresh = heap_allocate(&frames->track->process->heap, count * sizeof(Frame));
    frames->fresh_end = frames->fresh ? frames->fresh + count : NULL;
    if (!frames->fresh)
      return NULL;
  }
  frames->frame_count++;
  return frames->fresh++;
}

static Frame **find_link(Frame *caller, const struct instrumentor_site *site,
                         bool is_outside_window) {
  Frame **link = &caller->callees;
  for (uint64_t path = (uintptr_t)site * GOLDEN_RATIO;
       *link && ((*link)->site != site || (*link)->is_outside_window != is_outside_window);
       path <<= 1)
    link = &(*link)->siblings[path >> 63];
  return link;
}

static Frame *next_outermost(const Frame *frame) {
  return frame->caller->outermost;
}

static void note_recursion(Frame *frame) {
  const Frame *each = frame->caller->outermost;
  size_t depth = 0;
  for (; each->length && each->site != frame->site; each = next_outermost(each))
    depth++;
  if (!each->length && depth < RESULT_DEEPEST_PATH)
    frame->outermost = frame;
}

// Null if there is no room. The last quarter of that is for folded paths.
static StoreRow *callee_row(const Frames *frames, StoreRow *caller, Ref place, bool is_folded) {
  Track *track = frames->track;
  uint32_t room = track->most_paths - (is_folded ? 0 : track->most_paths / 4);
  return track_callee_within(track, caller, place,
                             (uint64_t)room + frames->sampled_row_count + frames->origin_row_count);
}

// Null if there is no room. It has no recursion, since a hook may run on a small stack.
static StoreRow *row_of_folded_path(const Frames *frames, Frame *last) {
  while (!last->folded_row) {
    Frame *missing = last;
    while (!next_outermost(missing)->folded_row)
      missing = next_outermost(missing);
    missing->folded_row =
        callee_row(frames, next_outermost(missing)->folded_row, missing->place, true);
    if (!missing->folded_row)
      return NULL;
  }
  return last->folded_row;
}

// With recursion left out, paths are few, and each function still has all its inclusive time. If
// even those do not fit, each function gets one more row.
static StoreRow *choose_folded_row(const Frames *frames, Frame *frame) {
  Track *track = frames->track;
  track->record->has_folded_paths = frame->lacks_own_row = true;
  StoreRow *row = row_of_folded_path(frames, frame->outermost);
  if (row && frame->outermost != frame)
    row = callee_row(frames, row, frame->place, true);
  if (row)
    return row;
  const Label *label = label_find(track->process, RESULT_FOLDED, INSTRUMENTOR_CATEGORY_NONE);
  Ref place = label ? place_of(track->process, track->generation, &label->site).ref : 0;
  row = place ? track_callee(track, track->root, place) : NULL;
  return row ? track_callee(track, row, frame->place) : NULL;
}

// A timeline that leaves calls out must not list their lines.
static bool lists_call_lines(const Frames *frames) {
  return !frames_have(frames, USES_TIMELINE) || timeline_keeps_all(&frames->timeline);
}

static FrameState choose_row(Frames *frames, Frame *frame) {
  Track *track = frames->track;
  const Frame *caller = frame->caller;
  Place place = place_of(track->process, track->generation, frame->site);
  frame->place = place.ref;
  frame->depth = caller->depth
                     ? caller->depth + 1
                     : place.is_selected || !frames_have(frames, MEASURES_TIME) || !place.ref;
  if (!frame->depth || frame->depth > frames->deepest || frame->is_outside_window)
    return FRAME_UNSEEN;
  if (caller->state == FRAME_DROPPED || !place.ref)
    return FRAME_DROPPED;
  StoreRow *row = caller->lacks_own_row || !lists_call_lines(frames)
                      ? NULL
                      : callee_row(frames, frame->branch, place.ref, false);
  // A timeline has rows only for the lines of calls, and can do without.
  if (!row && frames_have(frames, USES_TIMELINE)) {
    frame->lacks_own_row = true;
    return FRAME_RECORDED;
  }
  note_recursion(frame);
  row = row ? row : choose_folded_row(frames, frame);
  if (!row)
    return FRAME_DROPPED;
  frame->row = row;
  if (frame->row_depth < RESULT_DEEPEST_PATH) {
    frame->branch = row;
    frame->row_depth++;
  }
  return FRAME_RECORDED;
}

// Works out all that follows from the frame's caller and site.
static void settle(Frames *frames, Frame *frame) {
  const Frame *caller = frame->caller;
  bool is_region = site_is_region(frame->site);
  frame->hash =
      is_region ? caller->hash : (uintptr_t)hash_number(caller->hash, (uintptr_t)frame->site) | 1;
  frame->length = caller->length + 1;
  frame->open_regions = caller->open_regions + is_region;
  frame->window = frames->window;
  frame->row = caller->row;
  frame->branch = caller->branch;
  frame->row_depth = caller->row_depth;
  frame->outermost = caller->outermost;
  frame->folded_row = NULL;
  call_lines_forget(&frames->track->process->heap, &frame->known_origins);
  frame->lacks_own_row = caller->lacks_own_row;
  frame->state = !frames_have(frames, RECORDS_FRAMES) ? FRAME_UNSEEN : choose_row(frames, frame);
  frame->calls = &frames->uncounted;
  if (frame->state == FRAME_DROPPED)
    frame->calls = &frames->track->record->dropped;
  else if (frame->state == FRAME_RECORDED && shape_has(frames->track->shape, HAS_TIME_COLUMNS))
    frame->calls = &frame->row->columns[CALLS_COLUMN];
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  frame->key =
      frame->is_spare ? 0 : frame_key(frame->site, frames->salt) + frame->is_outside_window;
}

// What seemed to be a library's function may be instrumented too, in another module.
static void drop_duplicate_label(Frames *frames, const struct instrumentor_site *site) {
  Frame *top = frames->top;
  if (top == &frames->root || !site_is_library_call(top->site) || site_is_label(site) ||
      !text_equals(top->site->function, site->function))
    return;
  label_of(top->site)->is_instrumented = true;
  *top->calls -= 1;
  if (top->is_on_timeline)
    timeline_cancel_call(&frames->timeline);
  top->is_on_timeline = false;
  frames_pop(frames);
}

static void note_origin(Frames *frames, Frame *frame, uintptr_t origin) {
  const Frame *caller = frame->caller;
  while (caller->length && site_is_region(caller->site))
    caller = caller->caller;
  if (origin && caller->length && !site_is_label(caller->site) && frame->state == FRAME_RECORDED &&
      !frame->lacks_own_row && lists_call_lines(frames) &&
      call_lines_learn(&frames->track->process->heap, &frame->known_origins, origin))
    frames->origin_row_count +=
        call_lines_add(thread_of_frames(frames), frame->row, caller->site, origin);
}

static Frame *find_callee(Frames *frames, const struct instrumentor_site *site,
                          bool is_outside_window, uintptr_t origin) {
  Frame *caller = frames->top;
  // Each spare frame has the next as its only callee.
  Frame **link = caller->is_spare ? &caller->callees : find_link(caller, site, is_outside_window);
  bool is_spare = caller->is_spare || (!*link && frames->frame_count >= frames->track->most_paths);
  if (is_spare && !caller->is_spare)
    link = &frames->spares;
  Frame *frame = *link ? *link : take_fresh(frames);
  if (!frame) {
    frames->track->record->dropped += frames_have(frames, RECORDS_FRAMES);
    return NULL;
  }
  if (frame->key != frame_key(site, frames->salt) + is_outside_window) {
    frame->caller = caller;
    frame->site = site;
    frame->is_outside_window = is_outside_window;
    frame->is_spare = is_spare;
    settle(frames, frame);
  }
  *link = frame;
  if (!is_spare) {
    note_origin(frames, frame, origin);
    *frames_recent(frames, caller, site, origin) = (RecentFrame){frame, origin};
  }
  return frame;
}

// A new path takes system calls and fresh pages, and so far longer than any call's hooks. That time
// is kept from the caller's row. A timeline cannot lose it, but the report says how much it was.
Frame *frames_find_callee(Frames *frames, const struct instrumentor_site *site,
                          bool is_outside_window, uintptr_t origin) {
  drop_duplicate_label(frames, site);
  if (!frames_have(frames, READS_CLOCK))
    return find_callee(frames, site, is_outside_window, origin);
  uint64_t start = frames_read_clock(frames);
  Frame *frame = find_callee(frames, site, is_outside_window, origin);
  uint64_t end = frames_read_clock(frames),
           units = end > start ? (end - start) / TICKS_IN_SETUP_UNIT : 0;
  StoreTrack *record = frames->track->record;
  record->setup_units += (uint32_t)units;
  if (frames_have(frames, TIMES_FRAMES))
    record->last_ticks += units * TICKS_IN_SETUP_UNIT;
  return frame;
}
