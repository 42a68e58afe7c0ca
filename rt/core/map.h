// The hash map of <instrumentor/tool.h>, which the core uses too. It is a trie over the keys'
// hashes, so it never has to be moved or locked.
#ifndef RT_CORE_MAP_H
#define RT_CORE_MAP_H

#include "abi/hash.h"
#include "core/heap.h"

#include <instrumentor/tool.h>

typedef struct instrumentor_map Map;

enum { MAP_BRANCH_BITS = 2, MAP_BRANCHES = 1 << MAP_BRANCH_BITS };

struct instrumentor_map_node {
  uint64_t key, value;
  struct instrumentor_map_node *children[MAP_BRANCHES];
};

// The branches to take, from the top bits down. No two keys have the same, so a path is at most 32
// nodes long.
static inline uint64_t map_path(uint64_t key) {
  return key * GOLDEN_RATIO;
}

// The value of `key`, or null if there is none.
static inline uint64_t *map_find(const Map *map, uint64_t key) {
  struct instrumentor_map_node *node = __atomic_load_n(&map->root, __ATOMIC_ACQUIRE);
  for (uint64_t path = map_path(key); node && node->key != key; path <<= MAP_BRANCH_BITS)
    node = __atomic_load_n(&node->children[path >> (64 - MAP_BRANCH_BITS)], __ATOMIC_ACQUIRE);
  return node ? &node->value : NULL;
}

// The same, but a missing value is added as 0. Null if there is no memory.
uint64_t *map_slot(Map *map, uint64_t key, Heap *heap);
// The zeroed memory that the slot points to, which is added if need be. Of threads that race, all
// get the first one's. Null if the slot is, or there is no memory.
void *map_fill_slot(uint64_t *slot, Heap *heap, size_t size);
// For every value but 0.
void map_visit(const Map *map, instrumentor_map_visitor *visit, void *context);

// For values that are pointers.
static inline void *map_pointer(const uint64_t *slot) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return slot ? (void *)(uintptr_t)__atomic_load_n(slot, __ATOMIC_ACQUIRE) : NULL;
}

#endif
