// The runtime's heap, map and table of blocks, as a program that is always built with the
// sanitizers.
#include "suites.h"

#include "core/map.h"
#include "core/system.h"
#include "services/blocks.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Atomic long mapped_bytes;
static bool has_no_memory;

// The heap's pages come from the sanitizer, which so sees a step beyond them.
void *system_map_memory(void *address, size_t size) {
  void *pages = address || has_no_memory ? NULL : calloc(1, size);
  mapped_bytes += pages ? (long)size : 0;
  return pages;
}

void system_unmap(void *pages, size_t size) {
  mapped_bytes -= (long)size;
  free(pages);
}

long system_call(long number, long a, long b, long c, long d, long e, long f) {
  return syscall(number, a, b, c, d, e, f);
}

// All its imports are missing, so every lock is a real one.
static const struct {
  KitAnchor anchor;
  Imports imports;
} start = {.anchor.to_imports = offsetof(__typeof__(start), imports)};
extern const KitAnchor core_anchor __attribute__((alias("start")));

static Heap heap;
static Map map;

static void start_afresh(void) {
  heap_destroy(&heap);
  heap = (Heap){0};
  map = (Map){0};
  has_no_memory = false;
  CU_ASSERT_EQUAL(mapped_bytes, 0);
}

static bool is_filled(const unsigned char *bytes, size_t size, unsigned char byte) {
  return !size || (*bytes == byte && !memcmp(bytes, bytes + 1, size - 1));
}

enum { THREADS = 4 };

// Each thread gets its number. Returns whether all have given a result that is not null.
static bool all_threads_succeed(void *(*work)(void *)) {
  static unsigned numbers[THREADS] = {0, 1, 2, 3};
  pthread_t threads[THREADS];
  bool have_succeeded = true;
  for (size_t i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, work, &numbers[i]);
  for (size_t i = 0; i < THREADS; i++) {
    void *result;
    pthread_join(threads[i], &result);
    have_succeeded &= result != NULL;
  }
  return have_succeeded;
}

// Sizes lie around the powers of two, where the classes change.
static void *churn(void *number) {
  enum { HELD = 64, ROUNDS = 20000, SIZE_BITS = 18, SPREAD = 40 };
  struct {
    unsigned char *bytes;
    size_t size;
  } held[HELD] = {0};
  unsigned seed = *(unsigned *)number;
  bool is_right = true;
  for (unsigned round = 0; round < ROUNDS + HELD; round++) {
    unsigned slot = round % HELD;
    unsigned char mark = (unsigned char)(*(unsigned *)number * HELD + slot);
    is_right &= is_filled(held[slot].bytes, held[slot].size, mark);
    heap_free(&heap, held[slot].bytes);
    if (round >= ROUNDS)
      continue;
    size_t power = (size_t)1 << rand_r(&seed) % SIZE_BITS, less = (size_t)rand_r(&seed) % SPREAD;
    held[slot].size = power > less ? power - less : 0;
    held[slot].bytes = heap_allocate(&heap, held[slot].size);
    is_right &=
        (uintptr_t)held[slot].bytes % 16 == 0 && is_filled(held[slot].bytes, held[slot].size, 0);
    memset(held[slot].bytes, mark, held[slot].size);
  }
  return is_right ? number : NULL;
}

static void blocks_are_zeroed_aligned_and_apart(void) {
  CU_ASSERT(all_threads_succeed(churn));
  // Without reuse, it would have taken hundreds of megabytes.
  CU_ASSERT(mapped_bytes < 32 << 20);
  start_afresh();
}

static void a_heap_with_no_memory_gives_null(void) {
  CU_ASSERT_PTR_NULL(heap_allocate(&heap, SIZE_MAX - 3));
  has_no_memory = true;
  CU_ASSERT_PTR_NULL(heap_allocate(&heap, 1));
  CU_ASSERT_PTR_NULL(heap_allocate(&heap, 1 << 20));
  CU_ASSERT_PTR_NULL(heap_copy_text(&heap, "text"));
  CU_ASSERT_PTR_NULL(map_slot(&map, 1, &heap));
  has_no_memory = false;
  CU_ASSERT_STRING_EQUAL(heap_copy_text(&heap, "text"), "text");
  start_afresh();
}

enum { KEYS = 20000 };

// Some differ only in their high bits, and some only in their low ones. 0 is one of them.
static uint64_t key_of(uint64_t number) {
  return number % 2 ? number << 48 : number;
}

static void *add_to_every_key(void *number) {
  for (uint64_t i = 0; i < KEYS; i++)
    __atomic_fetch_add(map_slot(&map, key_of(i), &heap), i, __ATOMIC_RELAXED);
  return number;
}

static void count_entry(uint64_t key, uint64_t value, void *count) {
  *(size_t *)count += key == key_of(value / THREADS) ? 1 : KEYS;
}

static void threads_that_add_one_key_share_its_slot(void) {
  CU_ASSERT(all_threads_succeed(add_to_every_key));
  size_t right = 0, visited = 0;
  for (uint64_t i = 0; i < KEYS; i++)
    right += *map_find(&map, key_of(i)) == THREADS * i;
  CU_ASSERT_EQUAL(right, KEYS);
  CU_ASSERT_PTR_NULL(map_find(&map, 1));
  // The value of the key 0 is 0, which is no entry.
  map_visit(&map, count_entry, &visited);
  CU_ASSERT_EQUAL(visited, KEYS - 1);
  start_afresh();
}

static BlockTable table;

// Neighbours, which share a shard, and distant ones. No two threads have the same.
static uintptr_t address_of(unsigned thread, unsigned number) {
  return ((uintptr_t)number % 7 << 30) + ((uintptr_t)number * THREADS + thread + 1) * 16;
}

// It leaves the blocks with odd numbers in the table.
static void *add_and_take_blocks(void *number) {
  unsigned thread = *(unsigned *)number, seed = thread;
  bool is_there[KEYS] = {0}, is_right = true;
  for (unsigned round = 0; round < 6 * KEYS; round++) {
    bool is_last_pass = round >= 5 * KEYS;
    unsigned i = is_last_pass ? round % KEYS : (unsigned)rand_r(&seed) % KEYS;
    bool adds = is_last_pass ? i % 2 != 0 : rand_r(&seed) % 3 != 0;
    Block added = block_make(address_of(thread, i), (uint64_t)i << 20, i + 1, false), old;
    if (adds)
      is_right &= blocks_add(&table, added, &old);
    else
      old = blocks_take(&table, added.address);
    is_right &= !memcmp(&old, is_there[i] ? &added : &(Block){0}, sizeof old);
    is_there[i] = adds;
  }
  return is_right ? number : NULL;
}

static void blocks_are_found_until_they_are_taken(void) {
  CU_ASSERT(all_threads_succeed(add_and_take_blocks));
  blocks_hold(&table);
  Blocks all = blocks_drain(&heap, &table);
  blocks_let_go(&table);
  size_t right = 0;
  for (const Block *block = all.items; block != all.items + all.count; block++)
    right += block->account % 2 == 0 && block_size(block) == (size_t)(block->account - 1) << 20 &&
             (block == all.items || block[-1].address < block->address);
  CU_ASSERT_EQUAL(all.count, THREADS * KEYS / 2);
  CU_ASSERT_EQUAL(right, all.count);
  heap_free(&heap, all.items);
  start_afresh();
}

int main(void) {
  CU_TestInfo tests[] = {TEST(blocks_are_zeroed_aligned_and_apart),
                         TEST(a_heap_with_no_memory_gives_null),
                         TEST(threads_that_add_one_key_share_its_slot),
                         TEST(blocks_are_found_until_they_are_taken), CU_TEST_INFO_NULL};
  return run_suites((CU_SuiteInfo[]){{.pName = "core", .pTests = tests}, CU_SUITE_INFO_NULL});
}
