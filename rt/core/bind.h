// Gives a thread what it records in, when instrumented code finds its thread-local word unset.
#ifndef RT_CORE_BIND_H
#define RT_CORE_BIND_H

#include "core/anchor.h"
#include "core/threads.h"

// These are null if there is no room. The first may get no word.
ToolThread *bind_tool(const KitTool *kit, uintptr_t *word);
ToolThread *bind_without_word(const KitTool *kit);

// The same as bind_without_word, if the process's recording is known to be current.
HOT ToolThread *bound_in(const Process *process, const KitTool *kit) {
  const Thread *thread = thread_find(process);
  for (ToolThread *each = thread ? thread->tools : NULL; each; each = each->next)
    if (LIKELY(each->tool == *kit->handle && each->has_started &&
               each->track.generation == process->recording->generation))
      return each;
  return bind_tool(kit, NULL);
}

// Null unless the word is set, and by this thread. A compiler may keep the address of a
// thread-local across the call that moves a fiber to another thread.
static inline ToolThread *bound_already(const uintptr_t *word) {
  ToolThread *thread = (ToolThread *)*word; // NOLINT(performance-no-int-to-ptr)
  return *word & own_pages()->binding_mask && thread->owner == thread_pointer() ? thread : NULL;
}

static inline ToolThread *bound_tool(const KitTool *kit, uintptr_t *word) {
  ToolThread *thread = bound_already(word);
  if (LIKELY(thread))
    return thread;
  return *word & own_pages()->binding_mask ? bind_without_word(kit) : bind_tool(kit, word);
}

// For an event that no track has.
void bind_count_dropped(const KitTool *kit, DropCause cause);
// Counts a dropped event instead if the row is null, or has no such column to add to.
void bind_add_count(const KitTool *kit, StoreRow *row, int32_t column, uint64_t amount);

#endif
