// Memory straight from the kernel, since the program's malloc may be instrumented or interrupted.
// Nothing here locks, so it is safe in any thread, signal handler or forked child.
#ifndef RT_CORE_HEAP_H
#define RT_CORE_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { HEAP_SIZE_CLASSES = 12 };

// A zeroed heap is empty.
typedef struct {
  struct HeapChunk *chunk;
  uint64_t free_lists[HEAP_SIZE_CLASSES];
} Heap;

// Zeroed, and aligned to 16 bytes. Null if there is no memory.
void *heap_allocate(Heap *heap, size_t size);
// `memory` may be null.
void heap_free(Heap *heap, void *memory);
// Null if there is no memory.
char *heap_copy_text(Heap *heap, const char *text);
// Whether the address lies in the memory of its small blocks.
bool heap_holds(const Heap *heap, uintptr_t address);
// Gives all small blocks back to the kernel. The heap may itself lie in one of them.
void heap_destroy(const Heap *heap);

#endif
