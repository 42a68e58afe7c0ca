#include "core/map.h"

typedef struct instrumentor_map_node Node;

uint64_t *map_slot(Map *map, uint64_t key, Heap *heap) {
  uint64_t path = map_path(key);
  Node *fresh = NULL;
  for (Node **link = &map->root;; path <<= MAP_BRANCH_BITS) {
    Node *node = __atomic_load_n(link, __ATOMIC_ACQUIRE);
    if (!node) {
      fresh = fresh ? fresh : heap_allocate(heap, sizeof *fresh);
      if (!fresh)
        return NULL;
      fresh->key = key;
      if (__atomic_compare_exchange_n(link, &node, fresh, false, __ATOMIC_ACQ_REL,
                                      __ATOMIC_ACQUIRE))
        return &fresh->value;
    }
    if (node->key == key) {
      heap_free(heap, fresh);
      return &node->value;
    }
    link = &node->children[path >> (64 - MAP_BRANCH_BITS)];
  }
}

static void visit_node(Node *const *link, instrumentor_map_visitor *visit, void *context) {
  const Node *node = __atomic_load_n(link, __ATOMIC_ACQUIRE);
  if (!node)
    return;
  uint64_t value = __atomic_load_n(&node->value, __ATOMIC_ACQUIRE);
  if (value)
    visit(node->key, value, context);
  for (int i = 0; i < MAP_BRANCHES; i++)
    visit_node(&node->children[i], visit, context);
}

void map_visit(const Map *map, instrumentor_map_visitor *visit, void *context) {
  visit_node(&map->root, visit, context);
}

void *map_fill_slot(uint64_t *slot, Heap *heap, size_t size) {
  void *fresh = slot && !map_pointer(slot) ? heap_allocate(heap, size) : NULL;
  if (fresh && !__atomic_compare_exchange_n(slot, &(uint64_t){0}, (uintptr_t)fresh, false,
                                            __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    heap_free(heap, fresh);
  return map_pointer(slot);
}
