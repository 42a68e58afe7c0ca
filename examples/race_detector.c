// Finds data races: two accesses to one byte, at least one a write, that nothing puts in order.
//
//   instrumentor cc --runtime race_detector.c -O2 -g app.c -o app
//
// Each thread has a vector clock, which releases hand on and acquisitions take up. All code that
// orders threads with atomics must be instrumented. The atomics themselves are not checked.
#define _GNU_SOURCE 1
#include <instrumentor/tool.h>
#include <pthread.h>
#include <sys/types.h>

INSTRUMENTOR_TOOL(races);
INSTRUMENTOR_FILTER(pre_access, "!is_atomic");

// A stamp has a bit for each byte of its word, whether it wrote, its thread, and that one's time.
enum { WORD = 8, IS_WRITE = 1 << 8, KIND = (1 << 9) - 1, THREAD_SHIFT = 9, TIME_SHIFT = 16 };
enum { THREADS = 1 << (TIME_SHIFT - THREAD_SHIFT), REMEMBERED = 4 };

typedef const struct instrumentor_site *Site;
typedef struct {
  uint64_t stamp, times[THREADS];
  unsigned number, turn;
} Thread;
// The last accesses to one word. Threads race for it, which at worst hides a race.
typedef struct {
  volatile uint64_t stamps[REMEMBERED];
  instrumentor_path callers[REMEMBERED];
  Site volatile sites[REMEMBERED];
} History;

INSTRUMENTOR_THREAD_STATE(state, Thread);
INSTRUMENTOR_SHADOW(history_of, History, WORD);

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

static void release(const void *object, bool is_of_readers) {
  join(clock_of(object, is_of_readers), this_thread()->times);
  tick(this_thread());
}

INSTRUMENTOR_ON_RELEASE {
  release(object, kind == INSTRUMENTOR_BY_SHARED_LOCK);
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
    history_of_clear(stack, size);
  }
}

// A pipe or a socket orders its writer before its reader. All share one clock.
INSTRUMENTOR_INTERCEPT(ssize_t, write, int descriptor, const void *bytes, size_t size) {
  release(&clocks, false);
  return real_write(descriptor, bytes, size);
}

INSTRUMENTOR_INTERCEPT(ssize_t, read, int descriptor, void *bytes, size_t size) {
  ssize_t count = real_read(descriptor, bytes, size);
  join(this_thread()->times, clock_of(&clocks, false));
  return count;
}

INSTRUMENTOR_ON_ALLOCATE {
  history_of_clear(pointer, size);
}

INSTRUMENTOR_INTERCEPT(int, munmap, void *start, size_t size) {
  history_of_clear(start, size);
  return real_munmap(start, size);
}

static void report(const char *address, uint64_t stamp, Site site, const History *history, int i) {
  Site other = history->sites[i];
  uint64_t old = history->stamps[i];
  if (!other ||
      !instrumentor_finding_for(other->hash, site, "data race: a %s of %s in thread %u",
                                stamp & IS_WRITE ? "write" : "read",
                                site->variable ? site->variable : "memory", this_thread()->number))
    return;
  if (strstr(site->file, ".rs"))
    instrumentor_caution(
        "Rust's standard library orders threads unseen, so its races may be false");
  instrumentor_note(instrumentor_path_to(history->callers[i], other), "and a %s of %p in thread %u",
                    old & IS_WRITE ? "write" : "read", address,
                    (unsigned)(old >> THREAD_SHIFT) % THREADS);
}

static void check_word(const char *address, uint64_t stamp, Thread *thread, Site site) {
  History *history = history_of(address);
  for (int i = 0; i < REMEMBERED; i++)
    if ((history->stamps[i] & (stamp | ~(uint64_t)KIND)) == stamp)
      return;
  unsigned place = thread->turn++ % REMEMBERED;
  for (int i = 0; i < REMEMBERED; i++) {
    uint64_t old = history->stamps[i];
    bool is_in_order = old >> TIME_SHIFT <= thread->times[(old >> THREAD_SHIFT) % THREADS];
    if (!is_in_order && (uint8_t)(old & stamp) && (old | stamp) & IS_WRITE)
      report(address, stamp, site, history, i);
    // Whatever races with the old access then races with the new one too.
    if (is_in_order && !(old & ~stamp & KIND))
      history->stamps[place = (unsigned)i] = 0;
  }
  history->sites[place] = site;
  history->callers[place] = instrumentor_callers();
  history->stamps[place] = stamp;
}

__attribute__((noinline)) static void check(const char *address, size_t size, bool is_write,
                                            Site site) {
  Thread *thread = this_thread();
  for (size_t offset = (uintptr_t)address % WORD, part; size;
       size -= part, address += part, offset = 0) {
    part = size < WORD - offset ? size : WORD - offset;
    check_word(address, thread->stamp | (is_write ? IS_WRITE : 0) | ((1U << part) - 1) << offset,
               thread, site);
  }
}

void __instrumentor_pre_access(void *pointer, int64_t size, int8_t is_write, Site site) {
  check(pointer, (size_t)size, is_write, site);
}
