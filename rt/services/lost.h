// Finds the blocks that no pointer reaches. As for LeakSanitizer, a pointer is any aligned word
// with an address in a block.
#ifndef RT_SERVICES_LOST_H
#define RT_SERVICES_LOST_H

#include "services/blocks.h"
#include "services/roots.h"

typedef struct {
  Process *process;
  // The calling thread.
  Thread *thread;
  BlockTable *table;
  const Variables *variables;
  // See roots_add_earlier_memory, Allocations and Redirection.
  const Ranges *earlier_memory, *mappings, *allocators;
} LostQuery;

typedef struct {
  // Its items are the caller's to free, and are null if nothing can be told.
  Blocks lost;
  unsigned other_thread_count;
} LostAnswer;

// It leaves the table empty. No other thread may be in the middle of moving a block.
LostAnswer lost_find(const LostQuery *query);

#endif
