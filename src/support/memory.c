#include "support/memory.h"

#include "support/diagnostic.h"

void *allocate(size_t count, size_t size) {
  void *block = calloc(count ? count : 1, size);
  if (!block)
    fatal("out of memory");
  return block;
}

void *reallocate(void *block, size_t count, size_t size) {
  block = reallocarray(block, count ? count : 1, size);
  if (!block)
    fatal("out of memory");
  return block;
}
