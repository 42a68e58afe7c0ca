// What the kernel says of this process's memory, and a way to read that which cannot fault.
#ifndef RT_SERVICES_MEMORY_MAP_H
#define RT_SERVICES_MEMORY_MAP_H

#include "core/process.h"
#include "services/ranges.h"

typedef struct {
  Heap *heap;
  // Each in rising order. The second are private, writable and of no file.
  Ranges readable, anonymous;
  // What brk has given.
  Range data;
  int memory, page_table;
  struct MemoryBuffers *buffers;
} MemoryMap;

// False if /proc cannot be read, or there is no memory. It must be closed in either case.
bool memory_map_open(MemoryMap *map, Heap *heap);
void memory_map_close(MemoryMap *map);
// The readable mapping that holds the address, or else an empty range.
Range memory_map_find(const MemoryMap *map, uintptr_t address);

// `words` is a copy of those at `address`.
typedef void WordVisitor(void *context, uintptr_t address, const uintptr_t *words, size_t count);
// Visits the aligned words of the range, but for pages that cannot be read or were never written.
void memory_map_visit(MemoryMap *map, Range range, WordVisitor *visit, void *context);

#endif
