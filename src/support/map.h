// Hash maps from pointers, or from strings, to pointers. A zeroed map is empty.
// They cannot be iterated, so no output can come to depend on addresses.
#ifndef SUPPORT_MAP_H
#define SUPPORT_MAP_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
  struct MapEntry *entries;
  size_t count, capacity;
} Map;

// Null if absent.
void *map_get(const Map *map, const void *key);
void map_put(Map *map, const void *key, void *value);
void map_finish(Map *map);

// A number as a key or a value. As either, 0 means none.
static inline void *map_number(uint64_t number) {
  return (void *)(uintptr_t)number; // NOLINT(performance-no-int-to-ptr)
}

// Keys are compared as strings, and copied.
typedef struct {
  Map table;
} StringMap;

void *string_map_get(const StringMap *map, const char *key);
void string_map_put(StringMap *map, const char *key, void *value);
// The map's own copy of `key`, which is added if absent.
const char *string_map_intern(StringMap *map, const char *key);
void string_map_finish(StringMap *map);

#endif
