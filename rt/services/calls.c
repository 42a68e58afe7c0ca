// The entry points that follow calls, and those that count by their paths.
#include "core/bind.h"
#include "core/entry.h"
#include "core/places.h"
#include "services/labels.h"
#include "services/stack_repair.h"

// Null unless frames_end_hook must follow.
FAST_PATH Frames *begin_hook(const KitTool *tool, uintptr_t *word) {
  ToolThread *thread = bound_tool(tool, word);
  return LIKELY(thread && frames_begin_hook(frames_of(thread))) ? frames_of(thread) : NULL;
}

FAST_PATH uintptr_t origin_of(const Frames *frames, uintptr_t return_address, uintptr_t hook,
                              uintptr_t stack_frame) {
  return UNLIKELY(callee_is_inlined(frames->top, stack_frame)) && stack_frame ? hook
                                                                              : return_address;
}

Memo __instrumentor_core_enter(const KitTool *tool, uintptr_t *word,
                               const struct instrumentor_site *site, uintptr_t return_address,
                               uintptr_t hook, uintptr_t stack_frame) {
  Frames *frames = begin_hook(tool, word);
  if (UNLIKELY(!frames)) {
    if (shape_has(tool->shape, RECORDS_FRAMES))
      bind_count_dropped(tool, *word ? DROP_FOR_SIGNAL : DROP_FOR_MEMORY);
    return 0;
  }
  Memo memo =
      frames_enter(frames, site,
                   origin_of(frames, return_address,
                             hook ? hook : (uintptr_t)__builtin_return_address(0), stack_frame),
                   stack_frame);
  frames->first_row = frames->first_row ? frames->first_row : frames->top->row;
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
    repair_leave(frames, memo);
  frames_end_hook(frames);
}

Memo __instrumentor_core_enter_library(const KitTool *tool, uintptr_t *word, const char *name,
                                       int32_t category, uintptr_t return_address, uintptr_t hook,
                                       uintptr_t stack_frame) {
  Frames *frames = begin_hook(tool, word);
  if (!frames)
    return 0;
  const Label *label = label_find_constant(frames->track->process, name, category, frames->salt);
  Memo memo = label && !label->is_instrumented
                  ? frames_enter(frames, &label->site,
                                 origin_of(frames, return_address, hook, stack_frame), stack_frame)
                  : 0;
  frames_end_hook(frames);
  return memo;
}

Memo __instrumentor_core_before_transfer(const KitTool *tool, uintptr_t *word, int32_t category) {
  Frames *frames = begin_hook(tool, word);
  if (!frames)
    return 0;
  if (category == INSTRUMENTOR_CATEGORY_CATCH)
    repair_leave_libraries(frames);
  Memo memo =
      category == INSTRUMENTOR_CATEGORY_SWITCH ? repair_suspend(frames) : frame_memo(frames->top);
  frames_end_hook(frames);
  return memo;
}

void __instrumentor_core_after_transfer(const KitTool *tool, uintptr_t *word, Memo memo) {
  Frames *frames = begin_hook(tool, word);
  if (frames) {
    repair_resume(frames, memo);
    frames_end_hook(frames);
  }
}

void __instrumentor_core_count_path(const KitTool *tool, uintptr_t *word, int32_t column,
                                    uint64_t amount) {
  ToolThread *thread = bound_tool(tool, word);
  const Frames *frames = thread ? frames_of(thread) : NULL;
  // Outside every call there is no path to add to, unless the settings have left the calls out.
  bool has_path =
      frames && (frames->top->row != frames->track->root || frames_have(frames, MEASURES_TIME));
  if (has_path)
    bind_add_count(tool, frames->top->row, column, amount);
  else
    bind_count_dropped(tool, frames ? DROP_FOR_MISUSE : DROP_FOR_MEMORY);
}

size_t __instrumentor_core_call_path(const KitTool *tool, uintptr_t *word,
                                     const struct instrumentor_site **sites, size_t most) {
  const ToolThread *thread = bound_tool(tool, word);
  if (!thread)
    return 0;
  const Frame *frame = frames_of(thread)->top;
  for (size_t i = 0; i < most && frame->length; i++, frame = frame->caller)
    sites[i] = frame->site;
  return frames_of(thread)->top->length;
}

uint64_t *__instrumentor_core_counters_here(const KitTool *tool, uintptr_t *word,
                                            const struct instrumentor_site *site) {
  ToolThread *thread = bound_tool(tool, word);
  Track *track = thread ? &thread->track : NULL;
  Ref place = track ? place_of(track->process, track->generation, site).ref : 0;
  const Frames *frames = place ? frames_of(thread) : NULL;
  StoreRow *row = frames
                      ? track_callee_within(track, frames->top->row, place,
                                            (uint64_t)track->most_paths + frames->origin_row_count)
                      : NULL;
  // Once the paths have no room, the line alone will do.
  row = row || !place ? row : track_site_row(track, place, NULL, __INSTRUMENTOR_NO_NUMBER);
  if (!row)
    bind_count_dropped(tool, DROP_FOR_MEMORY);
  return row ? row->columns : NULL;
}
