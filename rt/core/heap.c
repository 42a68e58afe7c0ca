#include "core/heap.h"

#include "core/system.h"
#include "core/text.h"

// Size classes double from the smallest block on. A larger block has a mapping of its own.
enum {
  ALIGNMENT_BITS = 4,
  SMALLEST_BLOCK = 32,
  LARGEST_BLOCK = SMALLEST_BLOCK << (HEAP_SIZE_CLASSES - 1),
  CHUNK_SIZE = 4 * LARGEST_BLOCK
};

typedef struct {
  // With this header.
  _Alignas(1 << ALIGNMENT_BITS) size_t size;
  uint64_t next_free;
} Block;

typedef struct HeapChunk {
  _Alignas(1 << ALIGNMENT_BITS) struct HeapChunk *previous;
  size_t used;
} Chunk;

// A free list's head holds a block's address and a count of changes. Without the count, a thread
// could not tell that the block was taken and given back while it looked at it.
enum { ADDRESS_BITS = 48 - ALIGNMENT_BITS };

static Block *block_of(uint64_t head) {
  uint64_t address = head % (UINT64_C(1) << ADDRESS_BITS) << ALIGNMENT_BITS;
  return (Block *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static uint64_t next_head(uint64_t head, const Block *block) {
  return ((head >> ADDRESS_BITS) + 1) << ADDRESS_BITS | (uintptr_t)block >> ALIGNMENT_BITS;
}

static unsigned class_of(size_t size) {
  return (unsigned)(__builtin_clzll(SMALLEST_BLOCK - 1) -
                    __builtin_clzll((size - 1) | (SMALLEST_BLOCK - 1)));
}

static Block *reuse(uint64_t *list) {
  uint64_t head = __atomic_load_n(list, __ATOMIC_ACQUIRE);
  while (
      block_of(head) &&
      !__atomic_compare_exchange_n(
          list, &head,
          next_head(head, block_of(__atomic_load_n(&block_of(head)->next_free, __ATOMIC_RELAXED))),
          false, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE))
    continue;
  return block_of(head);
}

static Block *carve(Heap *heap, size_t size) {
  for (Chunk *chunk = __atomic_load_n(&heap->chunk, __ATOMIC_ACQUIRE);;) {
    size_t offset = chunk ? __atomic_fetch_add(&chunk->used, size, __ATOMIC_RELAXED) : 0;
    if (chunk && offset + size <= CHUNK_SIZE)
      return (Block *)((char *)chunk + offset);
    Chunk *fresh = system_map_memory(NULL, CHUNK_SIZE);
    if (!fresh)
      return NULL;
    *fresh = (Chunk){chunk, sizeof *fresh};
    if (__atomic_compare_exchange_n(&heap->chunk, &chunk, fresh, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
      chunk = fresh;
    else
      system_unmap(fresh, CHUNK_SIZE);
  }
}

void *heap_allocate(Heap *heap, size_t size) {
  size_t whole = size + sizeof(Block);
  Block *block = NULL;
  if (size <= LARGEST_BLOCK - sizeof(Block)) {
    whole = (size_t)SMALLEST_BLOCK << class_of(whole);
    block = reuse(&heap->free_lists[class_of(whole)]);
    if (block)
      memset(block + 1, 0, size);
    else
      block = carve(heap, whole);
  } else if (whole > size) {
    block = system_map_memory(NULL, whole);
  }
  if (!block)
    return NULL;
  block->size = whole;
  return block + 1;
}

void heap_free(Heap *heap, void *memory) {
  if (!memory)
    return;
  Block *block = (Block *)memory - 1;
  if (block->size > LARGEST_BLOCK) {
    system_unmap(block, block->size);
    return;
  }
  uint64_t *list = &heap->free_lists[class_of(block->size)];
  uint64_t head = __atomic_load_n(list, __ATOMIC_RELAXED);
  do
    __atomic_store_n(&block->next_free, head, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(list, &head, next_head(head, block), false, __ATOMIC_RELEASE,
                                      __ATOMIC_RELAXED));
}

char *heap_copy_text(Heap *heap, const char *text) {
  size_t size = strlen(text) + 1;
  char *copy = heap_allocate(heap, size);
  return copy ? memcpy(copy, text, size) : NULL;
}

bool heap_holds(const Heap *heap, uintptr_t address) {
  const Chunk *chunk = __atomic_load_n(&heap->chunk, __ATOMIC_ACQUIRE);
  while (chunk && address - (uintptr_t)chunk >= CHUNK_SIZE)
    chunk = chunk->previous;
  return chunk;
}

void heap_destroy(const Heap *heap) {
  for (Chunk *chunk = heap->chunk, *previous; chunk; chunk = previous) {
    previous = chunk->previous;
    system_unmap(chunk, CHUNK_SIZE);
  }
}
