// The hash map of <instrumentor/tool.h>, which the core uses too. It is a trie over the keys'
// hashes, so it never has to be moved or locked.
#ifndef RT_CORE_MAP_H
#define RT_CORE_MAP_H

#include "core/heap.h"

#include <instrumentor/tool.h>

typedef struct instrumentor_map Map;

// The value of `key`. If there is none, it is added as 0 with memory from `heap`, or is null if
// there is no heap or no memory.
uint64_t *map_slot(Map *map, uint64_t key, Heap *heap);
// For every value but 0.
void map_visit(const Map *map, instrumentor_map_visitor *visit, void *context);

// For values that are pointers.
static inline void *map_pointer(const uint64_t *slot) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return slot ? (void *)(uintptr_t)__atomic_load_n(slot, __ATOMIC_ACQUIRE) : NULL;
}

#endif
