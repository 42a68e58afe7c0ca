#include "services/callers.h"

#include "core/bind.h"
#include "core/entry.h"
#include "services/paths.h"

_Static_assert(offsetof(ToolThread, callers.path) == __INSTRUMENTOR_CALLERS_OFFSET,
               "<instrumentor/tool.h> knows this place");

static const Path *callers_by_number(Process *process, uint32_t number) {
  return number == PATH_OF_NOWHERE ? NULL : path_by_number(process, number);
}

// Recursion would make paths without end, so a call that is open already leads back to its path.
static const Path *add_call(Process *process, const Path *caller, Step step) {
  enum { LONGEST_CYCLE = 64 };
  const Path *earlier = caller;
  for (int i = 0; earlier && i < LONGEST_CYCLE; i++, earlier = earlier->caller)
    if (earlier->step.address == step.address && earlier->step.mapping == step.mapping)
      return earlier;
  return paths_are_full(process) ? caller : path_extend(process, caller, step);
}

uint32_t __instrumentor_core_follow_call(const KitTool *tool, ToolThread *thread,
                                         uintptr_t return_address) {
  Process *process = thread->track.process;
  uintptr_t call = return_address - 1;
  Unwinder unwinder = paths_unwinder(thread->thread, process, (Registers){0});
  const Mapping *mapping =
      !process->is_enabled ||
              stack_skips(&(Range){(uintptr_t)tool->code_start, (uintptr_t)tool->code_end}, call)
          ? NULL
          : mapping_at(process, &unwinder.peeker, call);
  const Path *path = mapping
                         ? add_call(process, callers_by_number(process, thread->callers.path),
                                    (Step){mapping, .address = (uint32_t)(call - mapping->bias)})
                         : NULL;
  RecentCall found = {call_key(own_pages(), return_address), thread->callers.path,
                      path ? path->number : thread->callers.path};
  *recent_call(thread, return_address) = found;
  return found.path;
}

instrumentor_path __instrumentor_core_callers(const KitTool *tool, uintptr_t *word) {
  const ToolThread *thread = bound_tool(tool, word);
  return thread ? thread->callers.path : PATH_OF_NOWHERE;
}

instrumentor_path __instrumentor_core_path_to(const KitTool *tool, uintptr_t *word,
                                              instrumentor_path callers,
                                              const struct instrumentor_site *site) {
  const ToolThread *thread = site ? bound_tool(tool, word) : NULL;
  Process *process = thread ? thread->track.process : NULL;
  const Path *path = process ? path_extend(process, callers_by_number(process, callers),
                                           path_step_of_site(thread, site))
                             : NULL;
  return path ? path->number : callers;
}
