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
