#include "core/bind.h"

#include "core/copies.h"
#include "core/entry.h"
#include "core/life.h"
#include "core/services.h"
#include "core/tools.h"

// Setting the key may call the program's malloc, so it waits until the word is set and we unlock.
static void unlock_and_watch(Lock *lock, const Copy *copy, Thread *thread) {
  // A thread that never meant to run a library's code must not be in it when that is unloaded.
  bool needs_notice = thread && !thread->is_ending && thread->notifier != copy &&
                      (copy->is_permanent || copy->process->has_hooks);
  if (needs_notice)
    thread->notifier = copy;
  process_unlock(lock);
  if (needs_notice)
    copy_watch_thread(copy);
}

ToolThread *bind_tool(const KitTool *kit, uintptr_t *word) {
  Copy *copy = life_own_copy();
  if (copy)
    life_add_tool(copy, kit);
  Lock lock;
  if (!copy || !*kit->handle || !life_lock(copy, &lock))
    return NULL;
  Thread *thread = thread_acquire(copy->process);
  ToolThread *bound = thread ? thread_for_tool(thread, copy->process, kit) : NULL;
  bound = bound && services_bind(thread, bound, kit, copy, &lock) ? bound : NULL;
  bool is_new = bound && !bound->has_started;
  if (bound && word)
    thread_bind(thread, copy, word, bound);
  if (bound)
    bound->has_started = true;
  unlock_and_watch(&lock, copy, thread);
  if (bound)
    services_after_bind(bound, kit);
  if (is_new && kit->callbacks[ON_THREAD_START] && !copy->pages->has_ended)
    kit->callbacks[ON_THREAD_START]();
  return bound;
}

ToolThread *bind_without_word(const KitTool *kit) {
  const Process *process = own_pages()->copy ? own_pages()->copy->process : NULL;
  return process && process->witness->is_current ? bound_in(process, kit) : bind_tool(kit, NULL);
}

ToolThread *__instrumentor_core_bind_tool(const KitTool *tool, uintptr_t *word) {
  return bound_tool(tool, word);
}

void bind_count_dropped(const KitTool *kit, DropCause cause) {
  const Tool *tool = *kit->handle;
  if (tool && tool->record)
    __atomic_fetch_add(&tool->record->dropped[cause], 1, __ATOMIC_RELAXED);
}

// Only this thread adds to the row, but a signal handler may interrupt it.
void bind_add_count(const KitTool *kit, StoreRow *row, int32_t column, uint64_t amount) {
  if (row && (uint32_t)column < kit->shape->column_count &&
      kit->shape->mergings[column] == MERGE_SUM)
    __atomic_fetch_add(&row->columns[column], amount, __ATOMIC_RELAXED);
  else
    bind_count_dropped(kit, row ? DROP_FOR_MISUSE : DROP_FOR_MEMORY);
}

static StoreBlock *block_for(Process *process, Thread *thread, const unsigned char *table,
                             size_t table_size, size_t counter_count) {
  Module *module = module_register(process, table, table_size, counter_count);
  uint64_t *slot =
      module && thread ? map_slot(&thread->blocks, (uintptr_t)module, &process->heap) : NULL;
  if (slot && !*slot)
    *slot = (uintptr_t)module_take_block(process, module, thread_record(process, thread));
  if (!map_pointer(slot))
    log_message(&process->log, LOG_ERROR,
                "there is no room for a thread's counters, so the counts will be too low");
  return map_pointer(slot);
}

uint64_t *__instrumentor_core_bind_counters(const KitModule *module, uintptr_t *word) {
  Copy *copy = life_own_copy();
  for (const KitTool *const *kit = module->tools; copy && *kit; kit++)
    life_add_tool(copy, *kit);
  Lock lock;
  if (!copy || !life_lock(copy, &lock)) {
    // Without the bit, the word can be used, and the next test of it tries again.
    *word = *word ? *word : (uintptr_t)module->spare_counters;
    return module->spare_counters;
  }
  Thread *thread = thread_acquire(copy->process);
  StoreBlock *block =
      block_for(copy->process, thread, module->table, module->table_size, module->counter_count);
  uint64_t *counters = block ? block->counters : module->spare_counters + 1;
  if (thread)
    thread_bind(thread, copy, word, counters);
  else
    *word = (uintptr_t)counters;
  if (thread && module->cache)
    thread_enter_cache(thread, copy, module->cache, counters);
  unlock_and_watch(&lock, copy, thread);
  services_enter_module(module);
  return counters;
}

void __instrumentor_core_add_counters(const unsigned char *table, size_t table_size,
                                      const uint64_t *counters, size_t count) {
  Copy *copy = life_own_copy();
  Lock lock;
  if (!copy || !life_lock(copy, &lock))
    return;
  Thread *thread = thread_acquire(copy->process);
  StoreBlock *block = block_for(copy->process, thread, table, table_size, count);
  for (size_t i = 0; block && i < count; i++)
    block->counters[i] += counters[i];
  // These counters have slowed the kernels that such a tool has timed.
  for (Tool *tool = copy->process->tools; tool; tool = tool->next)
    if (tool->has_spans && tool->record)
      tool->record->is_slowed = true;
  unlock_and_watch(&lock, copy, thread);
}
