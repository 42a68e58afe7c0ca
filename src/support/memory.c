#include "support/memory.h"

#include <stdio.h>

// Formatting a message would need memory.
static void *checked(void *block) {
  if (!block) {
    fputs("instrumentor: error: out of memory\n", stderr);
    quick_exit(EXIT_FAILURE);
  }
  return block;
}

void *allocate(size_t count, size_t size) {
  return checked(calloc(count ? count : 1, size));
}

void *reallocate(void *block, size_t count, size_t size) {
  return checked(reallocarray(block, count ? count : 1, size));
}
