#include "services/stack_repair.h"

#include "services/labels.h"

// Frames that are to be opened again, innermost first. Opening one may overwrite a spare one.
typedef struct {
  struct Step {
    const struct instrumentor_site *site;
    bool is_outside_window;
  } *steps;
  size_t count;
} Route;

static Route note_route(Frames *frames, const Frame *innermost, uint32_t length_below,
                        bool has_only_regions) {
  Route route = {0};
  size_t most = innermost->length - length_below;
  route.steps =
      most ? heap_allocate(&frames->track->process->heap, most * sizeof *route.steps) : NULL;
  for (const Frame *frame = innermost; route.steps && most; most--, frame = frame->caller)
    if (!has_only_regions || site_is_region(frame->site))
      route.steps[route.count++] = (struct Step){frame->site, frame->is_outside_window};
  return route;
}

static void follow_route(Frames *frames, Route route) {
  while (route.count--) {
    Frame *frame = frames_find_callee(frames, route.steps[route.count].site,
                                      route.steps[route.count].is_outside_window, 0);
    if (frame)
      frames_push(frames, frame, false);
  }
  heap_free(&frames->track->process->heap, route.steps);
}

static void pop_to(Frames *frames, uint32_t length) {
  while (frames->top->length > length)
    frames_pop(frames);
}

static const Frame *frame_of(Memo memo) {
  return memo % 2 ? NULL : (const Frame *)memo; // NOLINT(performance-no-int-to-ptr)
}

// The memo's own frame may be another thread's, or lie under a region that has ended since.
static const Frame *find_open_call(const Frames *frames, Memo memo) {
  uintptr_t hash = frame_of(memo) ? frame_of(memo)->hash : memo;
  const Frame *frame = frames->top;
  while (frame->length && (frame->hash != hash || site_is_region(frame->site)))
    frame = frame->caller;
  return frame->length ? frame : NULL;
}

static uint32_t common_length(const Frame *left, const Frame *right) {
  while (left->length > right->length)
    left = left->caller;
  while (right->length > left->length)
    right = right->caller;
  uint32_t length = left->length;
  for (; left != right && left->length; left = left->caller, right = right->caller)
    if (left->site != right->site)
      length = left->length - 1;
  return length;
}

static void move_to(Frames *frames, const Frame *target) {
  if (frames_have(frames, MEASURES_TIME) && target->window != frames->window)
    target = &frames->root;
  uint32_t length = common_length(frames->top, target);
  Route route = note_route(frames, target, length, false);
  pop_to(frames, length);
  follow_route(frames, route);
}

static void take_out(Frames *frames, const Frame *frame, bool keeps_only_regions) {
  Route route = frames->top->open_regions || !keeps_only_regions
                    ? note_route(frames, frames->top, frame->length, keeps_only_regions)
                    : (Route){0};
  pop_to(frames, frame->length - 1);
  follow_route(frames, route);
}

void repair_leave(Frames *frames, Memo memo) {
  const Frame *open = find_open_call(frames, memo);
  if (open)
    take_out(frames, open, true);
  else if (frame_of(memo))
    move_to(frames, frame_of(memo)->caller);
}

void repair_resume(Frames *frames, Memo memo) {
  const Frame *target = frame_of(memo) ? frame_of(memo) : find_open_call(frames, memo);
  if (target && target != frames->top)
    move_to(frames, target);
}

Memo repair_suspend(Frames *frames) {
  const Frame *lasting = frames->top;
  while (lasting->is_spare)
    lasting = lasting->caller;
  pop_to(frames, 0);
  return (Memo)lasting;
}

void repair_leave_libraries(Frames *frames) {
  while (frames->top->length && site_is_library_call(frames->top->site))
    frames_pop(frames);
}

bool repair_end_region(Frames *frames, const struct instrumentor_site *label, int32_t category) {
  for (const Frame *frame = frames->top; frame->open_regions; frame = frame->caller)
    if (label ? frame->site == label : site_category(frame->site) == category) {
      take_out(frames, frame, false);
      return true;
    }
  return false;
}

void repair_close_calls(Frames *frames) {
  // A signal handler may have left a hook for good.
  frames->hook_stack = 0;
  if (!frames->top || !frames_begin_hook(frames))
    return;
  if (!frames_have(frames, MEASURES_TIME) || !frames->track->header->is_dormant)
    repair_suspend(frames);
  frames->top = &frames->root;
  frames_end_hook(frames);
}

void repair_change_track(Frames *frames) {
  frames->needs_repair = false;
  frames->salt = (uintptr_t)kit_header(own_pages())->salt;
  bool starts_dormant = frames_have(frames, MEASURES_TIME) && frames->track->header->awaits_attach;
  Route route = starts_dormant ? (Route){0} : note_route(frames, frames->top, 0, false);
  frames_reset(frames);
  follow_route(frames, route);
  frames_end_hook(frames);
}
