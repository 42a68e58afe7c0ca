// Which kernel each function of GPU code runs for.
#ifndef COUNT_KERNELS_H
#define COUNT_KERNELS_H

#include "count/table.h"

typedef struct {
  // The kernels' symbols, each with its terminator, in the order of the counters of their launches.
  Text names;
  VECTOR(TallyKernel *) all;
  // From functions to their TallyKernel.
  Map by_function;
} Kernels;

// Takes the table's first counters.
Kernels kernels_find(Locator *locator, CountTable *table, bool is_linked_later);
void kernels_finish(Kernels *kernels);

#endif
