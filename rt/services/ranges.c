#include "services/ranges.h"

#include "core/text.h"

void ranges_add(Heap *heap, Ranges *ranges, Range range) {
  enum { FIRST_CAPACITY = 15 };
  if (ranges->count == ranges->capacity) {
    size_t capacity = 2 * ranges->capacity + FIRST_CAPACITY;
    Range *larger = heap_allocate(heap, capacity * sizeof range);
    ranges->is_incomplete |= !larger;
    if (!larger)
      return;
    memcpy(larger, ranges->items, ranges->count * sizeof range);
    heap_free(heap, ranges->items);
    ranges->items = larger;
    ranges->capacity = capacity;
  }
  ranges->items[ranges->count++] = range;
}

void ranges_remove(Heap *heap, Ranges *ranges, Range removed) {
  for (size_t i = ranges->count; i--;) {
    Range old = ranges->items[i];
    if (old.end <= removed.start || old.start >= removed.end)
      continue;
    ranges->items[i] = ranges->items[--ranges->count];
    if (old.start < removed.start)
      ranges_add(heap, ranges, (Range){old.start, removed.start});
    if (old.end > removed.end)
      ranges_add(heap, ranges, (Range){removed.end, old.end});
  }
}

// Neighbours are joined, which keeps the list short.
void ranges_unite(Heap *heap, Ranges *ranges, Range range) {
  for (size_t i = ranges->count; i--;) {
    Range old = ranges->items[i];
    if (old.end < range.start || old.start > range.end)
      continue;
    ranges->items[i] = ranges->items[--ranges->count];
    range = (Range){old.start < range.start ? old.start : range.start,
                    old.end > range.end ? old.end : range.end};
  }
  ranges_add(heap, ranges, range);
}

Range ranges_find(const Ranges *ranges, uintptr_t address) {
  FOR_EACH_RANGE (range, ranges)
    if (range_holds(*range, address))
      return *range;
  return (Range){0};
}

void ranges_finish(Heap *heap, Ranges *ranges) {
  heap_free(heap, ranges->items);
  *ranges = (Ranges){0};
}
