// The entry points for paths in <instrumentor/tool.h>.
#include "services/path_entries.h"

#include "core/bind.h"
#include "core/entry.h"

__attribute__((noinline)) void path_read_for_tool(Stack *stack, const KitTool *kit,
                                                  const ToolThread *bound) {
  Process *process = bound->track.process;
  const mcontext_t *interrupted = thread_services(bound->thread)->interrupted;
  Unwinder unwinder = paths_unwinder(bound->thread, process,
                                     interrupted ? registers_in(interrupted) : registers_here());
  stack_read(stack, &unwinder,
             interrupted ? NULL
                         : &(CodeRange){(uintptr_t)kit->code_start, (uintptr_t)kit->code_end});
}

uint32_t __instrumentor_core_path_here(const KitTool *kit, uintptr_t *word,
                                       const struct instrumentor_site *site) {
  const ToolThread *bound = bound_tool(kit, word);
  Process *process = bound ? bound->track.process : NULL;
  Stack *stack = process && process->is_enabled ? paths_take_stack(bound->thread, process) : NULL;
  if (!stack)
    return PATH_OF_NOWHERE;
  path_read_for_tool(stack, kit, bound);
  if (site)
    stack_insert(stack, stack->count,
                 (Step){.site = label_copy_site(process, bound->track.generation, site),
                        .address = (uint32_t)site->id});
  const Path *path = path_of_stack(process, stack);
  paths_return_stack(bound->thread, process, stack);
  return path ? path->number : PATH_OF_NOWHERE;
}

// Counts a dropped event if it is null.
static StoreRow *row_at(const KitTool *kit, uintptr_t *word, uint32_t number) {
  ToolThread *bound = bound_tool(kit, word);
  if (!bound) {
    bind_count_dropped(kit, DROP_FOR_MEMORY);
    return NULL;
  }
  Process *process = bound->track.process;
  const Path *path =
      number == PATH_OF_NOWHERE
          ? path_extend(process, NULL,
                        stack_label(process, RESULT_UNKNOWN_CALLERS, INSTRUMENTOR_CATEGORY_NONE))
          : path_by_number(process, number);
  path_track_is_open(&bound->track);
  StoreRow *row = path ? path_row(&tool_services(bound)->rows, &bound->track, path) : NULL;
  if (!row)
    bind_count_dropped(kit, path || number == PATH_OF_NOWHERE ? DROP_FOR_MEMORY : DROP_FOR_MISUSE);
  return row;
}

void __instrumentor_core_count_at(const KitTool *kit, uintptr_t *word, uint32_t path,
                                  int32_t column, uint64_t amount) {
  StoreRow *row = row_at(kit, word, path);
  if (row)
    bind_add_count(kit, row, column, amount);
}

uint64_t *__instrumentor_core_counters_at(const KitTool *kit, uintptr_t *word, uint32_t path) {
  StoreRow *row = row_at(kit, word, path);
  return row ? row->columns : NULL;
}
