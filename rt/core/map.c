#include "core/map.h"

enum { BRANCH_BITS = 2, BRANCHES = 1 << BRANCH_BITS };

typedef struct instrumentor_map_node {
  uint64_t key, value;
  struct instrumentor_map_node *children[BRANCHES];
} Node;

uint64_t *map_slot(Map *map, uint64_t key, Heap *heap) {
  // No two keys have the same product, so a path is at most 32 nodes long.
  uint64_t path = key * UINT64_C(0x9e3779b97f4a7c15);
  Node *fresh = NULL;
  for (Node **link = &map->root;; path <<= BRANCH_BITS) {
    Node *node = __atomic_load_n(link, __ATOMIC_ACQUIRE);
    if (!node) {
      fresh = fresh || !heap ? fresh : heap_allocate(heap, sizeof *fresh);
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
    link = &node->children[path >> (64 - BRANCH_BITS)];
  }
}

static void visit_node(Node *const *link, instrumentor_map_visitor *visit, void *context) {
  const Node *node = __atomic_load_n(link, __ATOMIC_ACQUIRE);
  if (!node)
    return;
  uint64_t value = __atomic_load_n(&node->value, __ATOMIC_ACQUIRE);
  if (value)
    visit(node->key, value, context);
  for (int i = 0; i < BRANCHES; i++)
    visit_node(&node->children[i], visit, context);
}

void map_visit(const Map *map, instrumentor_map_visitor *visit, void *context) {
  visit_node(&map->root, visit, context);
}
