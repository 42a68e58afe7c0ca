// A set of items of one size, which stay where they are and keep the order in which they came.
// Each item starts with its key. Keys are compared as bytes, so they must have no padding.
#ifndef SUPPORT_POOL_H
#define SUPPORT_POOL_H

#include "support/memory.h"

#include <stdint.h>

// Start with only the two sizes set. Both are multiples of 8.
typedef struct {
  size_t key_size, item_size, count;
  VECTOR(char *) chunks;
  // Positions plus 1.
  uint32_t *slots;
  size_t slot_count;
} Pool;

// Finds or adds the item. What follows the key of a new one is zeroed.
__attribute__((returns_nonnull)) void *pool_get(Pool *pool, const void *key);
// Null if there is none.
void *pool_find(const Pool *pool, const void *key);
// Null past the last.
void *pool_at(const Pool *pool, size_t position);
// Leaves it empty, with its sizes.
void pool_finish(Pool *pool);

#define FOR_EACH_IN_POOL(Item, item, pool)                                                         \
  for (Item *item = NULL, **item##_once = &item; item##_once; item##_once = NULL)                  \
    for (size_t item##_position = 0; (item = pool_at(pool, item##_position)); item##_position++)

#endif
