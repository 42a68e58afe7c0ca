// The entry points that follow calls, and those that count by path or by a site found at run time.
#include "core/bind.h"
#include "core/detours.h"
#include "core/entry.h"
#include "core/labels.h"
#include "core/places.h"

// Null unless frames_end_hook must follow.
FAST_PATH Frames *begin_hook(const KitTool *tool, uintptr_t *word) {
  ToolThread *thread = bound_tool(tool, word);
  return LIKELY(thread && frames_begin_hook(&thread->frames)) ? &thread->frames : NULL;
}

Memo __instrumentor_core_enter(const KitTool *tool, uintptr_t *word,
                               const struct instrumentor_site *site) {
  Frames *frames = begin_hook(tool, word);
  if (UNLIKELY(!frames)) {
    if (tool->shape->calls != CALLS_STACKED)
      bind_count_dropped(tool);
    return 0;
  }
  Memo memo = frames_enter(frames, site);
  frames_end_hook(frames);
  return memo;
}

void __instrumentor_core_leave(const KitTool *tool, uintptr_t *word, Memo memo) {
  Frames *frames = begin_hook(tool, word);
  if (UNLIKELY(!frames))
    return;
  if (LIKELY(frame_memo(frames->top) == memo && !frames->top->is_spare))
    frames_pop(frames);
  else
    detour_leave(frames, memo);
  frames_end_hook(frames);
}

Memo __instrumentor_core_enter_library(const KitTool *tool, uintptr_t *word, const char *name,
                                       int32_t category) {
  Frames *frames = begin_hook(tool, word);
  if (!frames)
    return 0;
  const Label *label = label_find_constant(frames->track.process, name, category, frames->salt);
  Memo memo = label && !label->is_instrumented ? frames_enter(frames, &label->site) : 0;
  frames_end_hook(frames);
  return memo;
}

Memo __instrumentor_core_before_transfer(const KitTool *tool, uintptr_t *word, int32_t category) {
  Frames *frames = begin_hook(tool, word);
  if (!frames)
    return 0;
  if (category == INSTRUMENTOR_CATEGORY_CATCH)
    detour_leave_libraries(frames);
  Memo memo =
      category == INSTRUMENTOR_CATEGORY_SWITCH ? detour_suspend(frames) : frame_memo(frames->top);
  frames_end_hook(frames);
  return memo;
}

void __instrumentor_core_after_transfer(const KitTool *tool, uintptr_t *word, Memo memo) {
  Frames *frames = begin_hook(tool, word);
  if (frames) {
    detour_resume(frames, memo);
    frames_end_hook(frames);
  }
}

// Only this thread adds to the row, but a signal handler may interrupt it.
static void add(const KitTool *tool, StoreRow *row, int32_t column, uint64_t amount) {
  if (row && (uint32_t)column < tool->shape->column_count)
    __atomic_fetch_add(&row->columns[column], amount, __ATOMIC_RELAXED);
  else
    bind_count_dropped(tool);
}

void __instrumentor_core_count_site(const KitTool *tool, uintptr_t *word,
                                    const struct instrumentor_site *site, int32_t column,
                                    uint64_t amount, const char *label, int32_t number) {
  ToolThread *thread = site ? bound_tool(tool, word) : NULL;
  Track *track = thread ? &thread->frames.track : NULL;
  Ref place = track ? place_of(track->process, track->generation, site).ref : 0;
  add(tool, place ? track_site_row(track, place, label, number) : NULL, column, amount);
}

void __instrumentor_core_count_path(const KitTool *tool, uintptr_t *word, int32_t column,
                                    uint64_t amount) {
  ToolThread *thread = bound_tool(tool, word);
  const Frames *frames = thread ? &thread->frames : NULL;
  // Outside every call there is no path to add to, unless the settings have left the calls out.
  bool has_path =
      frames && (frames->top->row != frames->track.root || frames->kind >= CALLS_SAMPLED);
  add(tool, has_path ? frames->top->row : NULL, column, amount);
}

size_t __instrumentor_core_call_path(const KitTool *tool, uintptr_t *word,
                                     const struct instrumentor_site **sites, size_t most) {
  const ToolThread *thread = bound_tool(tool, word);
  if (!thread)
    return 0;
  const Frame *frame = thread->frames.top;
  for (size_t i = 0; i < most && frame->length; i++, frame = frame->caller)
    sites[i] = frame->site;
  return thread->frames.top->length;
}

void *__instrumentor_core_thread_state(const KitTool *tool, uintptr_t *word) {
  const ToolThread *thread = bound_tool(tool, word);
  return thread ? thread->state : NULL;
}
