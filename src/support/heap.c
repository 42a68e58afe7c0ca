// A large module is millions of small objects, and a fifth of the time went to page faults and to
// the TLB. So the heap grows ahead of need, in one step, into a range that may use huge pages.
#include "support/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  SMALLEST_WORTHWHILE_FILE = 256 << 10,
  // Address space only: pages are not used until they are touched.
  HEAP_BYTES_PER_FILE_BYTE = 256,
  LARGEST_STEP = 1 << 30,
  LARGEST_HEAP_BLOCK = 32 << 20,
};

void heap_expect_module(size_t file_size) {
#ifdef M_TOP_PAD
  if (file_size < SMALLEST_WORTHWHILE_FILE)
    return;
  size_t step = file_size * HEAP_BYTES_PER_FILE_BYTE;
  uintptr_t page = (uintptr_t)getpagesize();
  char *start = sbrk(0);
  start -= (uintptr_t)start % page;
  mallopt(M_TOP_PAD, step < LARGEST_STEP ? (int)step : LARGEST_STEP);
  mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
  mallopt(M_TRIM_THRESHOLD, -1);
  void *volatile trigger = malloc(LARGEST_HEAP_BLOCK / 2);
  free(trigger);
  // Under a memory cap, asking for that much again could fail where a small step would not.
  mallopt(M_TOP_PAD, 1 << 20);
  madvise(start, (size_t)((char *)sbrk(0) - start), MADV_HUGEPAGE);
#else
  (void)file_size;
#endif
}
