// The entry points that give a tool memory: the allocator, the hash map and shadow memory.
#include "core/life.h"

// Null if there is no memory. The process must then outlive us, since a tool may keep what it got.
static Heap *lend_heap(void) {
  Copy *copy = life_own_copy();
  if (!copy)
    return NULL;
  if (!copy->process->must_outlive_copies)
    copy->process->must_outlive_copies = true;
  return &copy->process->heap;
}

void *__instrumentor_core_allocate(size_t size) {
  Heap *heap = lend_heap();
  return heap ? heap_allocate(heap, size) : NULL;
}

void __instrumentor_core_free(void *memory) {
  Heap *heap = lend_heap();
  if (heap)
    heap_free(heap, memory);
}

uint64_t *__instrumentor_core_map_slot(Map *map, uint64_t key, bool adds) {
  Heap *heap = adds ? lend_heap() : NULL;
  return heap ? map_slot(map, key, heap) : map_find(map, key);
}

void __instrumentor_core_map_visit(const Map *map, instrumentor_map_visitor *visit, void *context) {
  map_visit(map, visit, context);
}

void *__instrumentor_core_fill_slot(void **slot, size_t size) {
  void *winner = NULL, *pages = system_map_memory(NULL, size);
  // A core dump would take hours over a flat shadow.
  if (pages)
    SYSTEM(SYS_madvise, pages, size, MADV_DONTDUMP);
  if (!pages ||
      __atomic_compare_exchange_n(slot, &winner, pages, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    return pages;
  system_unmap(pages, size);
  return winner;
}
