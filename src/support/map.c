#include "support/map.h"

#include "abi/hash.h"
#include "support/text.h"

typedef struct MapEntry {
  const void *key;
  void *value;
} MapEntry;

typedef enum { BY_ADDRESS, BY_STRING } Comparison;

// The entry that holds `key`, or the empty one where it belongs. The map has capacity.
static inline MapEntry *probe(const Map *map, const void *key, Comparison comparison) {
  uint64_t hash = comparison == BY_STRING ? hash_string(HASH_SEED, key) : (uintptr_t)key;
  for (size_t index = (size_t)(hash * GOLDEN_RATIO >> 32);; index++) {
    MapEntry *entry = &map->entries[index & (map->capacity - 1)];
    if (!entry->key || entry->key == key ||
        (comparison == BY_STRING && string_equals(entry->key, key)))
      return entry;
  }
}

static MapEntry *claim(Map *map, const void *key, Comparison comparison) {
  if (2 * map->count >= map->capacity) {
    Map grown = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 16};
    grown.entries = allocate(grown.capacity, sizeof(MapEntry));
    for (size_t i = 0; i < map->capacity; i++)
      if (map->entries[i].key)
        *probe(&grown, map->entries[i].key, comparison) = map->entries[i];
    free(map->entries);
    *map = grown;
  }
  MapEntry *entry = probe(map, key, comparison);
  if (!entry->key) {
    entry->key = comparison == BY_STRING ? string_copy(key) : key;
    map->count++;
  }
  return entry;
}

void *map_get(const Map *map, const void *key) {
  return map->count ? probe(map, key, BY_ADDRESS)->value : NULL;
}

void map_put(Map *map, const void *key, void *value) {
  claim(map, key, BY_ADDRESS)->value = value;
}

void map_finish(Map *map) {
  free(map->entries);
  *map = (Map){0};
}

void *string_map_get(const StringMap *map, const char *key) {
  return map->table.count ? probe(&map->table, key, BY_STRING)->value : NULL;
}

void string_map_put(StringMap *map, const char *key, void *value) {
  claim(&map->table, key, BY_STRING)->value = value;
}

const char *string_map_intern(StringMap *map, const char *key) {
  return claim(&map->table, key, BY_STRING)->key;
}

void string_map_finish(StringMap *map) {
  for (size_t i = 0; i < map->table.capacity; i++)
    free((void *)map->table.entries[i].key);
  map_finish(&map->table);
}
