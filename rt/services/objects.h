// From an address to the variable or the heap block that holds it.
#ifndef RT_SERVICES_OBJECTS_H
#define RT_SERVICES_OBJECTS_H

#include "services/state.h"

enum { MOST_LOCALS = 1 << 16, STRETCH_BITS = 18 };

typedef struct {
  uintptr_t start;
  size_t size;
  const struct instrumentor_site *site;
} Local;

// The locals of a thread's open calls, which a companion keeps up. The count goes on past the room.
typedef struct Locals {
  size_t count;
  // All that the thread has had lie in this.
  Range span;
  // The last stretch of addresses that the core was told of.
  uintptr_t stretch;
  Local items[MOST_LOCALS];
} Locals;

void objects_prepare(Process *process);
void objects_add_block(const KitTool *kit, uintptr_t start, size_t size, uint32_t path);
void objects_remove(uintptr_t start);

#endif
