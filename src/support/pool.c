#include "support/pool.h"

#include "abi/hash.h"
#include <string.h>

enum { ITEMS_IN_CHUNK = 256, FEWEST_SLOTS = 16 };

void *pool_at(const Pool *pool, size_t position) {
  return position < pool->count ? pool->chunks.items[position / ITEMS_IN_CHUNK] +
                                      position % ITEMS_IN_CHUNK * pool->item_size
                                : NULL;
}

// The slot that holds the item, or the empty one where it belongs.
static uint32_t *probe(const Pool *pool, const void *key) {
  uint64_t hash = 0, word;
  for (size_t at = 0; at < pool->key_size; at += sizeof word) {
    memcpy(&word, (const char *)key + at, sizeof word);
    hash = ((hash >> 32 ^ hash) + word) * GOLDEN_RATIO;
  }
  for (size_t index = (size_t)(hash >> 32);; index++) {
    uint32_t *slot = &pool->slots[index & (pool->slot_count - 1)];
    const void *item = *slot ? pool_at(pool, *slot - 1) : NULL;
    if (!item || memcmp(item, key, pool->key_size) == 0)
      return slot;
  }
}

static void add_slots(Pool *pool) {
  free(pool->slots);
  pool->slot_count = pool->slot_count ? 2 * pool->slot_count : FEWEST_SLOTS;
  pool->slots = allocate(pool->slot_count, sizeof *pool->slots);
  for (size_t i = 0; i < pool->count; i++)
    *probe(pool, pool_at(pool, i)) = (uint32_t)i + 1;
}

void *pool_get(Pool *pool, const void *key) {
  if (3 * pool->count >= 2 * pool->slot_count)
    add_slots(pool);
  uint32_t *slot = probe(pool, key);
  if (*slot)
    return pool_at(pool, *slot - 1);
  if (pool->count % ITEMS_IN_CHUNK == 0)
    vector_push(&pool->chunks, allocate(ITEMS_IN_CHUNK, pool->item_size));
  char *item = *vector_last(&pool->chunks) + pool->count % ITEMS_IN_CHUNK * pool->item_size;
  *slot = (uint32_t)++pool->count;
  return memcpy(item, key, pool->key_size);
}

void *pool_find(const Pool *pool, const void *key) {
  uint32_t slot = pool->count ? *probe(pool, key) : 0;
  return slot ? pool_at(pool, slot - 1) : NULL;
}

void pool_finish(Pool *pool) {
  FOR_EACH (chunk, &pool->chunks)
    free(*chunk);
  vector_finish(&pool->chunks);
  free(pool->slots);
  *pool = (Pool){pool->key_size, .item_size = pool->item_size};
}
