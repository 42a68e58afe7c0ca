// The entry points for paths in <instrumentor/tool.h>.
#include "services/path_entries.h"

#include "core/bind.h"
#include "core/entry.h"
#include "services/accounts.h"

__attribute__((noinline)) void path_read_for_tool(Stack *stack, const KitTool *kit,
                                                  const ToolThread *bound) {
  Process *process = bound->track.process;
  const mcontext_t *interrupted = thread_services(bound->thread)->interrupted;
  Unwinder unwinder = paths_unwinder(bound->thread, process,
                                     interrupted ? registers_in(interrupted) : registers_here());
  stack_read(stack, &unwinder,
             interrupted ? NULL : &(Range){(uintptr_t)kit->code_start, (uintptr_t)kit->code_end});
}

uint32_t path_number_here(const KitTool *kit, const ToolThread *bound,
                          const struct instrumentor_site *site) {
  Process *process = bound->track.process;
  Stack *stack = process->is_enabled ? paths_take_stack(bound->thread, process) : NULL;
  if (!stack)
    return PATH_OF_NOWHERE;
  path_read_for_tool(stack, kit, bound);
  if (site)
    stack_insert(stack, stack->count, path_step_of_site(bound, site));
  const Path *path = path_of_stack(process, stack);
  paths_return_stack(bound->thread, process, stack);
  return path ? path->number : PATH_OF_NOWHERE;
}

uint32_t __instrumentor_core_path_here(const KitTool *kit, uintptr_t *word,
                                       const struct instrumentor_site *site) {
  const ToolThread *bound = bound_tool(kit, word);
  return bound ? path_number_here(kit, bound, site) : PATH_OF_NOWHERE;
}

uint64_t __instrumentor_core_path_hash(const KitTool *kit, uintptr_t *word, uint32_t number) {
  const ToolThread *bound = bound_tool(kit, word);
  uint64_t hash = HASH_SEED;
  for (const Path *path = bound ? path_by_number(bound->track.process, number) : NULL; path;
       path = path->caller) {
    const Step *step = &path->step;
    hash = step->site ? hash_number(hash_string(hash, step->site->function),
                                    (uint64_t)step->address << 32 | step->site->line)
                      : hash_number(hash ^ step->mapping->hash,
                                    path->holds_site ? step->function : step->address);
  }
  return hash;
}

__attribute__((noinline)) static void count_dropped(const KitTool *kit, const ToolThread *bound,
                                                    uint32_t path) {
  bool is_path = !bound || path == PATH_OF_NOWHERE || path_by_number(bound->track.process, path);
  bind_count_dropped(kit, is_path ? DROP_FOR_MEMORY : DROP_FOR_MISUSE);
}

// These two count a dropped event if they are null.
HOT Account *account_at(const KitTool *kit, ToolThread *bound, uint32_t path) {
  OwnAccounts *own = bound ? accounts_of(kit, bound) : NULL;
  Account *account = own ? account_of(own, bound, path) : NULL;
  if (UNLIKELY(!account))
    count_dropped(kit, bound, path);
  return account;
}

// A tool that measures time loses its rows with each window, and so has no accounts.
__attribute__((noinline)) static StoreRow *timed_row_at(const KitTool *kit, ToolThread *bound,
                                                        uint32_t number) {
  const Path *path = path_by_number(bound->track.process, number);
  path_track_is_open(&bound->track);
  StoreRow *row = path ? path_row(&tool_services(bound)->rows, &bound->track, path) : NULL;
  if (!row)
    count_dropped(kit, bound, number);
  return row;
}

HOT StoreRow *row_at(const KitTool *kit, ToolThread *bound, uint32_t number) {
  if (bound && shape_has(kit->shape, MEASURES_TIME))
    return timed_row_at(kit, bound, number);
  const Account *account = account_at(kit, bound, number);
  return account ? account->part.row : NULL;
}

// The thread's accounts, if the tool is being told of a block with this path; they are then known
// to be current. This usual case calls nothing, so the entry points need not save registers.
HOT OwnAccounts *accounts_at_block(const uintptr_t *word, uint32_t path) {
  const ToolThread *bound = bound_already(word);
  OwnAccounts *own = bound ? tool_services(bound)->accounts : NULL;
  return own && accounts_block_has_path(own, path) ? own : NULL;
}

static bool is_level(const KitTool *kit, int32_t column) {
  return (uintptr_t)(uint32_t)column + 1 == kit->level_column;
}

__attribute__((noinline)) static void count_at(const KitTool *kit, uintptr_t *word, uint32_t path,
                                               int32_t column, uint64_t amount) {
  ToolThread *bound = bound_tool(kit, word);
  if (is_level(kit, column)) {
    Account *account = account_at(kit, bound, path);
    if (account)
      level_change(&tool_services(bound)->accounts->ledger->level, &account->part, (int64_t)amount,
                   kit);
    return;
  }
  StoreRow *row = row_at(kit, bound, path);
  if (row)
    bind_add_count(kit, row, column, amount);
}

void __instrumentor_core_count_at(const KitTool *kit, uintptr_t *word, uint32_t path,
                                  int32_t column, uint64_t amount) {
  const OwnAccounts *own = is_level(kit, column) ? accounts_at_block(word, path) : NULL;
  if (LIKELY(own))
    level_change(&own->ledger->level, &own->of_block->part, (int64_t)amount, kit);
  else
    count_at(kit, word, path, column, amount);
}

__attribute__((noinline)) static uint64_t *counters_at(const KitTool *kit, uintptr_t *word,
                                                       uint32_t path) {
  StoreRow *row = row_at(kit, bound_tool(kit, word), path);
  return row ? row->columns : NULL;
}

uint64_t *__instrumentor_core_counters_at(const KitTool *kit, uintptr_t *word, uint32_t path) {
  const OwnAccounts *own =
      shape_has(kit->shape, MEASURES_TIME) ? NULL : accounts_at_block(word, path);
  return LIKELY(own && own->of_block->part.row) ? own->of_block->part.row->columns
                                                : counters_at(kit, word, path);
}
