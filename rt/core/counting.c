// The entry points for counts whose sites are found at run time, for a thread's state, and for
// time.
#include "core/bind.h"
#include "core/entry.h"
#include "core/places.h"
#include "core/tools.h"

_Static_assert(offsetof(KitPages, epoch) == __INSTRUMENTOR_EPOCH_OFFSET,
               "<instrumentor/tool.h> knows this place");

void __instrumentor_core_count_site(const KitTool *tool, uintptr_t *word,
                                    const struct instrumentor_site *site, int32_t column,
                                    uint64_t amount, const char *label, int32_t number) {
  if (!site) {
    bind_count_dropped(tool, DROP_FOR_MISUSE);
    return;
  }
  ToolThread *thread = bound_tool(tool, word);
  Track *track = thread ? &thread->track : NULL;
  Ref place = track ? place_of(track->process, track->generation, site).ref : 0;
  bind_add_count(tool, place ? track_site_row(track, place, label, number) : NULL, column, amount);
}

void *__instrumentor_core_thread_state(const KitTool *tool, uintptr_t *word) {
  const ToolThread *thread = bound_tool(tool, word);
  return thread ? thread->state : NULL;
}

void __instrumentor_core_caution(const KitTool *tool, uintptr_t *word, const char *text) {
  const ToolThread *thread = bound_tool(tool, word);
  if (thread)
    tool_add_caution(thread->track.process, thread->track.tool, "%s", text);
}

void __instrumentor_core_observe(const KitTool *tool, uintptr_t *word,
                                 const struct instrumentor_site *site, int32_t column,
                                 uint64_t value) {
  ToolThread *thread = bound_tool(tool, word);
  Track *track = thread ? &thread->track : NULL;
  Ref place = track ? place_of(track->process, track->generation, site).ref : 0;
  StoreRow *row = place ? track_site_row(track, place, NULL, __INSTRUMENTOR_NO_NUMBER) : NULL;
  if (!row || (uint32_t)column >= tool->shape->column_count ||
      tool->shape->mergings[column] == MERGE_SUM) {
    bind_count_dropped(tool, row ? DROP_FOR_MISUSE : DROP_FOR_MEMORY);
    return;
  }
  uint64_t stored = tool->shape->mergings[column] == MERGE_LEAST ? ~value : value + 1;
  __atomic_fetch_max(&row->columns[column], stored, __ATOMIC_RELAXED);
}

void __instrumentor_core_experiment(const KitTool *tool, uintptr_t *word, const char *function,
                                    const char *file, uint32_t line, uint32_t percent,
                                    uint64_t nanoseconds, uint64_t pieces) {
  uint64_t time = nanoseconds / 1000;
  const struct instrumentor_site site = {file, function, .line = line};
  const uint64_t amounts[] = {[__INSTRUMENTOR_EXPERIMENTS] = 1,
                              [__INSTRUMENTOR_PIECES] = pieces,
                              [__INSTRUMENTOR_TIME] = time,
                              [__INSTRUMENTOR_PIECES_SQUARED] = pieces * pieces,
                              [__INSTRUMENTOR_PRODUCT] = pieces * time,
                              [__INSTRUMENTOR_TIME_SQUARED] = time * time};
  for (size_t column = 0; column < sizeof amounts / sizeof *amounts; column++)
    __instrumentor_core_count_site(tool, word, &site, (int32_t)column, amounts[column], "percent",
                                   (int32_t)percent);
}

uint64_t __instrumentor_core_nanoseconds(void) {
  struct timespec now = {0};
  system_call_for_tool(SYS_clock_gettime, CLOCK_MONOTONIC, (long)&now);
  return system_nanoseconds_in(now);
}

void __instrumentor_core_sleep(uint64_t nanoseconds) {
  struct timespec left = system_duration(nanoseconds);
  if (!nanoseconds)
    system_call_for_tool(SYS_sched_yield, 0, 0);
  while (nanoseconds && system_call_for_tool(SYS_nanosleep, (long)&left, (long)&left) == -EINTR)
    continue;
}
