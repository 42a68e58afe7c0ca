// Finds data races: two accesses to one byte, at least one a write, that nothing puts in order.
//
//   instrumentor cc --runtime race_detector.c -O2 -g app.c -o app
//
// Each thread has a vector clock, which releases hand on and acquisitions take up. All code that
// orders threads with atomics must be instrumented.
#define _GNU_SOURCE 1
#include <instrumentor/tool.h>
#include <pthread.h>

INSTRUMENTOR_TOOL(races);

// A stamp has a bit for each byte of its word, two for its kind, its thread, and that one's time.
enum { WORD = 8, IS_WRITE = 1 << 8, IS_PLAIN = 1 << 9, KIND = (1 << 10) - 1, REMEMBERED = 4 };
enum { THREAD_SHIFT = 10, TIME_SHIFT = 17, THREADS = 1 << (TIME_SHIFT - THREAD_SHIFT) };

typedef const struct instrumentor_site *Site;
typedef struct {
  uint64_t stamp, times[THREADS];
  unsigned number, turn;
} Thread;
// The last accesses to one word. Threads race for them, which at worst hides a race. Their places
// are seldom needed, and lie apart so that the stamps stay in the cache.
typedef struct {
  volatile uint64_t items[REMEMBERED];
} Stamps;
typedef struct {
  instrumentor_path callers[REMEMBERED];
  Site volatile sites[REMEMBERED];
} Places;

INSTRUMENTOR_THREAD_STATE(state, Thread);
INSTRUMENTOR_SHADOW(stamps_of, Stamps, WORD);
INSTRUMENTOR_SHADOW(places_of, Places, WORD);

static _Atomic unsigned thread_count;
static struct instrumentor_map clocks;

static void tick(Thread *thread) {
  thread->stamp = ++thread->times[thread->number] << TIME_SHIFT | thread->number << THREAD_SHIFT;
}

static Thread *this_thread(void) {
  Thread *thread = state();
  if (!thread->stamp) {
    if ((thread->number = thread_count++ % THREADS) == THREADS - 1)
      instrumentor_caution("There were over 127 threads, so some races of later ones are missed");
    tick(thread);
  }
  return thread;
}

static void join(uint64_t *times, const uint64_t *others) {
  for (unsigned i = 0; i < THREADS && i < thread_count; i++)
    if (others[i] > times[i])
      __atomic_fetch_max(&times[i], others[i], __ATOMIC_RELAXED);
}

// What readers of a lock release is kept apart, since other readers do not wait for it.
static uint64_t *clock_of(const void *object, bool is_of_readers) {
  uint64_t key = 2 * (uint64_t)(uintptr_t)object + is_of_readers;
  uint64_t clock = instrumentor_map_get(&clocks, key);
  if (!clock)
    clock = instrumentor_map_claim(&clocks, key,
                                   (uintptr_t)instrumentor_allocate(sizeof(uint64_t[THREADS])));
  return (uint64_t *)(uintptr_t)clock; // NOLINT(performance-no-int-to-ptr)
}

INSTRUMENTOR_ON_RELEASE {
  join(clock_of(object, kind == INSTRUMENTOR_BY_SHARED_LOCK), this_thread()->times);
  tick(this_thread());
}

INSTRUMENTOR_ON_ACQUIRE {
  join(this_thread()->times, clock_of(object, false));
  if (kind == INSTRUMENTOR_BY_LOCK)
    join(this_thread()->times, clock_of(object, true));
  // A new thread may have the stack of one that has ended.
  pthread_attr_t attributes;
  if (kind == INSTRUMENTOR_BY_CREATION && !pthread_getattr_np(pthread_self(), &attributes)) {
    void *stack;
    size_t size;
    pthread_attr_getstack(&attributes, &stack, &size);
    pthread_attr_destroy(&attributes);
    stamps_of_clear(stack, size);
  }
}

INSTRUMENTOR_ON_ALLOCATE {
  stamps_of_clear(pointer, size);
}

INSTRUMENTOR_INTERCEPT(int, munmap, void *start, size_t size) {
  stamps_of_clear(start, size);
  return real_munmap(start, size);
}

static void report(uint64_t kind, uint64_t old, Site site, const Places *places, int i) {
  Site other = places->sites[i];
  if (other && instrumentor_finding_for(other->hash, site, "data race: a %s of %s",
                                        kind & IS_WRITE ? "write" : "read",
                                        site->variable ? site->variable : "memory"))
    instrumentor_note(instrumentor_path_to(places->callers[i], other), "and a %s in another thread",
                      old & IS_WRITE ? "write" : "read");
  if (strstr(site->file, ".rs"))
    instrumentor_caution("Rust's standard library orders threads unseen, so races may be false");
}

__attribute__((noinline)) static void record(const char *address, Stamps *stamps, uint64_t kind,
                                             Site site) {
  Thread *thread = this_thread();
  Places *places = places_of(address);
  unsigned place = thread->turn++ % REMEMBERED;
  for (int i = 0; i < REMEMBERED; i++) {
    uint64_t old = stamps->items[i];
    bool is_in_order = old >> TIME_SHIFT <= thread->times[(old >> THREAD_SHIFT) % THREADS];
    if (!is_in_order && (uint8_t)(old & kind) && (old | kind) & IS_WRITE && (old | kind) & IS_PLAIN)
      report(kind, old, site, places, i);
    // Whatever races with the old access then races with the new one too.
    if (is_in_order && !(old & ~kind & KIND))
      stamps->items[place = (unsigned)i] = 0;
  }
  places->sites[place] = site;
  places->callers[place] = instrumentor_callers();
  stamps->items[place] = thread->stamp | kind;
}

// Nearly every access repeats an earlier one.
__attribute__((noinline)) static void check(const char *address, uint64_t kind, Site site) {
  Stamps *stamps = stamps_of(address);
  uint64_t stamp = state()->stamp | kind;
  for (int i = 0; i < REMEMBERED; i++)
    if ((stamps->items[i] & (stamp | ~(uint64_t)KIND)) == stamp)
      return;
  record(address, stamps, kind, site);
}

__attribute__((noinline)) static void check_all(char *at, size_t size, uint64_t kind, Site site) {
  for (size_t offset = (uintptr_t)at % WORD, part; size; size -= part, at += part, offset = 0) {
    part = size < WORD - offset ? size : WORD - offset;
    check(at, kind | ((1U << part) - 1) << offset, site);
  }
}

// To free a block is to write it. As in ThreadSanitizer, only its first kilobyte is looked at.
INSTRUMENTOR_ON_FREE {
  static const struct instrumentor_site freeing = {.function = "free", .file = ""};
  check_all(pointer, size < 1024 ? size : 1024, IS_WRITE | IS_PLAIN, &freeing);
}

void __instrumentor_pre_access(void *pointer, int64_t size, int8_t is_write, int8_t is_atomic,
                               Site site) {
  uint64_t offset = (uintptr_t)pointer % WORD,
           kind = (is_write ? IS_WRITE : 0) | (is_atomic ? 0 : IS_PLAIN);
  if (site->size == 1 || (site->size && site->size + offset <= WORD))
    check(pointer, kind | ((1U << size) - 1) << offset, site);
  else
    check_all(pointer, (size_t)size, kind, site);
}
