// Allocations, bytes, the peak and what was never freed, for each call path and line.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(heap, allocations, bytes, peak_bytes, leaked_bytes);
INSTRUMENTOR_WEIGHT(bytes);
INSTRUMENTOR_OPTION(gpu_enabled, false);

#if !INSTRUMENTOR_ON_GPU
#include <dlfcn.h>

#define RESIZERS "realloc|reallocarray"
#define OTHER_ALLOCATORS "malloc|calloc|valloc|memalign|aligned_alloc|posix_memalign|strdup|strndup"
// Their forms with other parameters are a program's own.
#define OPTIONS "(, std::align_val_t)?(, std::nothrow_t const&)?[)]"
#define NEW "operator new(..)?[(]unsigned \\w+" OPTIONS
#define DELETE "operator delete(..)?[(]void[*](, unsigned \\w+)?" OPTIONS
#define ALLOCATORS RESIZERS "|" OTHER_ALLOCATORS "|" NEW

INSTRUMENTOR_FILTER(pre_call, "callee_name.matches(\"^(free|" RESIZERS "|" DELETE ")$\")");
// What the program's own allocator gets from another is the same block again.
INSTRUMENTOR_FILTER(post_call, "callee_name.matches(\"^(" ALLOCATORS
                               ")$\") && !site.container.matches(\"^(" ALLOCATORS ")$\")");

// One line, as one call path of one thread reaches it.
typedef struct Origin {
  uint64_t *counters;
  // Those that have changed since the last peak form a list.
  struct Origin *next_changed;
  bool has_changed;
  uint32_t epoch;
} Origin;

// A block in use is its size, above the number of its origin. 0 is no block.
enum { ORIGIN_BITS = 22, MOST_ORIGINS = 1 << ORIGIN_BITS, ORIGINS_IN_PAGE = 1 << 10 };
INSTRUMENTOR_SHADOW(block_at, uint64_t, 8);

// The peak is that of the whole process, so threads take turns at this.
static struct {
  bool is_locked;
  uint32_t epoch, origin_count;
  uint64_t in_use, peak;
  Origin *changed, *pages[MOST_ORIGINS / ORIGINS_IN_PAGE];
  // From counters to the numbers of their origins.
  struct instrumentor_map numbers;
} books;

// A forked child starts with nothing in use, and without the thread that may have had the lock.
static void lock(void) {
  if (books.epoch != instrumentor_epoch() &&
      __atomic_exchange_n(&books.epoch, instrumentor_epoch(), __ATOMIC_ACQ_REL) - 1 <
          instrumentor_epoch() - 1) {
    books.in_use = books.peak = 0;
    books.changed = NULL;
    books.is_locked = false;
  }
  while (__atomic_exchange_n(&books.is_locked, true, __ATOMIC_ACQUIRE))
    instrumentor_sleep(0);
}

static void unlock(void) {
  __atomic_store_n(&books.is_locked, false, __ATOMIC_RELEASE);
}

static Origin *origin_of(uint64_t block) {
  return &books.pages[block % MOST_ORIGINS / ORIGINS_IN_PAGE][block % ORIGINS_IN_PAGE];
}

// 0 if there is no room. It needs the lock.
static uint64_t number_of(uint64_t *counters) {
  uint64_t number = instrumentor_map_get(&books.numbers, (uintptr_t)counters);
  if (number || books.origin_count == MOST_ORIGINS - 1)
    return number;
  number = books.origin_count + 1;
  Origin **page = &books.pages[number / ORIGINS_IN_PAGE];
  if (!*page && !(*page = instrumentor_allocate(ORIGINS_IN_PAGE * sizeof(Origin))))
    return 0;
  *origin_of(++books.origin_count) = (Origin){.counters = counters, .epoch = books.epoch};
  instrumentor_map_put(&books.numbers, (uintptr_t)counters, number);
  return number;
}

// What is in use counts as leaked until it is freed, so the result is right whenever the process
// ends. It needs the lock.
static void change_use(Origin *origin, uint64_t amount) {
  origin->counters[leaked_bytes] += amount;
  books.in_use += amount;
  if (!origin->has_changed) {
    origin->has_changed = true;
    origin->next_changed = books.changed;
    books.changed = origin;
  }
  for (; books.in_use > books.peak && books.changed; books.changed = books.changed->next_changed) {
    books.changed->counters[peak_bytes] = books.changed->counters[leaked_bytes];
    books.changed->has_changed = false;
  }
  books.peak = books.in_use > books.peak ? books.in_use : books.peak;
}

static void account(uint64_t block, bool is_in_use) {
  if (!block || origin_of(block)->epoch != instrumentor_epoch() || !instrumentor_guard_enter())
    return;
  lock();
  change_use(origin_of(block), is_in_use ? block >> ORIGIN_BITS : -(block >> ORIGIN_BITS));
  unlock();
  instrumentor_guard_leave();
}

// Returns the block, before another thread can be given its address.
__attribute__((noinline)) static uint64_t release(const void *address) {
  uint64_t *cell = address ? block_at(address) : NULL, block = cell ? *cell : 0;
  if (block)
    *cell = 0;
  account(block, false);
  return block;
}

__attribute__((noinline)) static void restore(const void *address, uint64_t block) {
  if (block)
    *block_at(address) = block;
  account(block, true);
}

__attribute__((noinline)) static void acquire(const void *address, uint64_t size,
                                              const struct instrumentor_site *site) {
  // Whatever was at this address has been freed unseen.
  release(address);
  uint64_t *counters = instrumentor_counters_at(instrumentor_path_here(site)),
           *cell = block_at(address);
  if (!counters || !cell || !instrumentor_guard_enter())
    return;
  lock();
  uint64_t number = number_of(counters);
  counters[allocations]++;
  counters[bytes] += size;
  if (number)
    change_use(origin_of(number), size);
  *cell = number ? size << ORIGIN_BITS | number : 0;
  unlock();
  instrumentor_guard_leave();
}

static uintptr_t parameter(const void *parameters, uint32_t position) {
  return *(const uintptr_t *)getValuePackEntry(parameters, position + 1, position, NULL);
}

#define POINTER(number) ((void *)(uintptr_t)(number)) // NOLINT(performance-no-int-to-ptr)
#define IS(name) (__builtin_strcmp(callee_name, name) == 0)

void __instrumentor_pre_call(const void *parameters, int64_t *memo) {
  *memo = (int64_t)release(POINTER(parameter(parameters, 0)));
}

// The name is a constant, so each site keeps only its own part of this.
void __instrumentor_post_call(char *callee_name, int64_t return_value, const void *parameters,
                              const int64_t *memo, const struct instrumentor_site *site) {
  void *block = POINTER(return_value);
  uint64_t size = parameter(parameters, 0);
  if (IS("posix_memalign")) {
    block =
        (int)return_value ? NULL : *(void **)(uintptr_t)size; // NOLINT(performance-no-int-to-ptr)
    size = parameter(parameters, 2);
  } else if (IS("strdup") || IS("strndup")) {
    size = block ? __builtin_strlen(block) + 1 : 0;
  } else if (IS("calloc")) {
    size *= parameter(parameters, 1);
  } else if (IS("realloc") || IS("memalign") || IS("aligned_alloc")) {
    size = parameter(parameters, 1);
  } else if (IS("reallocarray") &&
             __builtin_mul_overflow(parameter(parameters, 1), parameter(parameters, 2), &size)) {
    size = UINT64_MAX;
  }
  if (block)
    acquire(block, size, site);
  // A realloc that fails leaves the old block as it was.
  else if (size && *memo)
    restore(POINTER(parameter(parameters, 0)), (uint64_t)*memo);
}

// Libraries that are not instrumented free blocks too, and come here on their way to the allocator.
// Each executable or library has its own of these variables, since each has another next one.
__attribute__((weak, visibility("hidden"))) void (*__instrumentor_heap_next_free)(void *);
__attribute__((weak, visibility("hidden"))) void *(*__instrumentor_heap_next_realloc)(void *,
                                                                                      size_t);

// dlsym may free something itself, which is then left alone.
__attribute__((constructor)) static void find_allocator(void) {
  void *const next = POINTER(-1);
  if (!instrumentor_guard_enter())
    return;
  __instrumentor_heap_next_free = (void (*)(void *))dlsym(next, "free");
  __instrumentor_heap_next_realloc = (void *(*)(void *, size_t))dlsym(next, "realloc");
  instrumentor_guard_leave();
}

__attribute__((weak, no_builtin)) void free(void *block) {
  if (!__instrumentor_heap_next_free)
    find_allocator();
  release(block);
  if (__instrumentor_heap_next_free)
    __instrumentor_heap_next_free(block);
}

__attribute__((weak, no_builtin)) void *realloc(void *old, size_t size) {
  if (!__instrumentor_heap_next_realloc)
    find_allocator();
  uint64_t block = release(old);
  void *moved =
      __instrumentor_heap_next_realloc ? __instrumentor_heap_next_realloc(old, size) : NULL;
  if (!moved && size)
    restore(old, block);
  return moved;
}
#else
void __instrumentor_pre_unreachable(void) {}
#endif
