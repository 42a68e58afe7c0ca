// The memory from which a program reaches its blocks: variables, stacks and thread-local storage.
#ifndef RT_SERVICES_ROOTS_H
#define RT_SERVICES_ROOTS_H

#include "services/memory_map.h"
#include "services/state.h"

// Blocks from before we began to watch are not known, and may point to later ones. So the memory
// that could hold them is a root. `is_late` says that libraries have started.
void roots_add_earlier_memory(Heap *heap, Ranges *roots, bool is_late);

typedef struct {
  Ranges ranges;
  // Of each thread's own.
  size_t thread_local_size;
} Variables;

// It calls the loader, and so must have no lock.
Variables roots_find_variables(Heap *heap);

// Start with only the size set.
typedef struct {
  size_t size_of_variables;
  Ranges ranges;
  // Stacks are known by an address in each, since one may be a block.
  Ranges stacks;
  // The threads whose registers, and so whose stacks' ends, cannot be known.
  unsigned other_count;
} ThreadRoots;

// False if some thread's stack cannot be found. `thread` is the calling one.
bool roots_add_threads(const MemoryMap *map, ThreadRoots *found, Thread *thread, Process *process);

#endif
