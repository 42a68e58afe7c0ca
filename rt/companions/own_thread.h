// For the companions that keep something of their tool's for each thread.
#ifndef RT_COMPANIONS_OWN_THREAD_H
#define RT_COMPANIONS_OWN_THREAD_H

#include "core/entry.h"
#include "services/state.h"

extern __attribute__((visibility("hidden"))) KitPages __instrumentor_core_pages;

// Null if there is no room.
HOT ToolThread *own_thread(void) {
  uintptr_t word = __instrumentor_this_thread;
  if (LIKELY(word & __instrumentor_core_pages.binding_mask))
    return (ToolThread *)word; // NOLINT(performance-no-int-to-ptr)
  return __instrumentor_core_bind_tool(__INSTRUMENTOR_SELF);
}

#endif
