// Gives a thread what it records in, when instrumented code finds its thread-local word unset.
#ifndef RT_CORE_BIND_H
#define RT_CORE_BIND_H

#include "core/anchor.h"
#include "core/threads.h"

// Null if there is no room.
ToolThread *bind_tool(const KitTool *kit, uintptr_t *word);

static inline ToolThread *bound_tool(const KitTool *kit, uintptr_t *word) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return LIKELY(*word & own_pages()->binding_mask) ? (ToolThread *)*word : bind_tool(kit, word);
}

// For what a thread that has no track could not record.
void bind_count_dropped(const KitTool *kit);

#endif
