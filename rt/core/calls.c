// The entry points that follow calls, and those that count by path or by a site found at run time.
#include "core/bind.h"
#include "core/entry.h"

// This is a fixed distance from the stack pointer of the instrumented function.
#define CALLER_STACK ((uintptr_t)__builtin_frame_address(0))

void __instrumentor_core_enter(const KitTool *tool, uintptr_t *word,
                               const struct instrumentor_site *site) {
  ToolThread *thread = bound_tool(tool, word);
  if (UNLIKELY(!thread || !frames_begin_hook(&thread->frames, CALLER_STACK))) {
    if (tool->shape->calls != CALLS_STACKED)
      bind_count_dropped(tool);
    return;
  }
  frames_enter(&thread->frames, site, CALLER_STACK);
  frames_end_hook(&thread->frames);
}

void __instrumentor_core_leave(const KitTool *tool, uintptr_t *word, const char *name) {
  ToolThread *thread = bound_tool(tool, word);
  if (LIKELY(thread && frames_begin_hook(&thread->frames, CALLER_STACK))) {
    frames_leave(&thread->frames, name, CALLER_STACK);
    frames_end_hook(&thread->frames);
  }
}

void __instrumentor_core_land(const KitTool *tool, uintptr_t *word) {
  ToolThread *thread = bound_tool(tool, word);
  if (thread && frames_begin_hook(&thread->frames, CALLER_STACK)) {
    frames_pop_abandoned(&thread->frames, CALLER_STACK, NULL);
    frames_end_hook(&thread->frames);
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
  bool has_path = frames && (frames->top->row != frames->track.root || frames->kind == CALLS_TIMED);
  add(tool, has_path ? frames->top->row : NULL, column, amount);
}

size_t __instrumentor_core_call_path(const KitTool *tool, uintptr_t *word,
                                     const struct instrumentor_site **sites, size_t most) {
  const ToolThread *thread = bound_tool(tool, word);
  size_t depth = thread ? (size_t)(thread->frames.top - thread->frames.bottom) : 0;
  for (size_t i = 0; i < depth && i < most; i++)
    sites[i] = (thread->frames.top - i)->site;
  return depth;
}

void *__instrumentor_core_thread_state(const KitTool *tool, uintptr_t *word) {
  const ToolThread *thread = bound_tool(tool, word);
  return thread ? thread->state : NULL;
}
