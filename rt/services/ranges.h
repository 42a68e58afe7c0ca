// Lists of ranges of addresses.
#ifndef RT_SERVICES_RANGES_H
#define RT_SERVICES_RANGES_H

#include "core/heap.h"

#include <stdbool.h>

typedef struct {
  uintptr_t start, end;
} Range;

// A zeroed one is empty.
typedef struct {
  Range *items;
  size_t count, capacity;
  // Some were left out, since there was no memory.
  bool is_incomplete;
} Ranges;

#define FOR_EACH_RANGE(range, ranges)                                                              \
  for (Range *range = (ranges)->items; range != (ranges)->items + (ranges)->count; range++)

static inline bool range_holds(Range range, uintptr_t address) {
  return address - range.start < range.end - range.start;
}

void ranges_add(Heap *heap, Ranges *ranges, Range range);
// Cuts these addresses out of every range.
void ranges_remove(Heap *heap, Ranges *ranges, Range removed);
// Adds to ranges that do not overlap, and keeps them so.
void ranges_unite(Heap *heap, Ranges *ranges, Range range);
// The first that holds the address, or else an empty one.
Range ranges_find(const Ranges *ranges, uintptr_t address);
void ranges_finish(Heap *heap, Ranges *ranges);

#endif
