#include "services/holders.h"

#include "abi/clock.h"
#include "core/entry.h"
#include "services/announced.h"
#include "services/findings.h"

enum {
  SLOT_BITS = 11,
  WAITER_BITS = 12,
  // Reading the stack keeps the lock held for longer. So waits add up to this much first, and go to
  // whoever is the holder then. That samples holders by the time that they cost.
  LEAST_BLAMED_NS = 100000,
};

// A lock is not followed while another that has the same slot is held.
typedef struct LockSlot {
  // Only the holder writes these. The address is null while the lock is free.
  const void *lock;
  uintptr_t holder, taken_at;
  uint64_t depth, takes_in_a_row, waited_when_taken, unblamed_ticks;
  // The lowest bits count the threads that wait. The others sum the times at which waits began,
  // less those at which they ended, so one atomic add keeps both.
  uint64_t waits;
  const void *waited_for;
  // Readers are one holder, from the first that takes this lock to the last that releases it.
  const void *shared_lock;
  uint64_t readers;
} LockSlot;

void holders_prepare(Process *process) {
  Services *services = process->services;
  if (!services->locks && process->is_enabled &&
      services->categories >> INSTRUMENTOR_CATEGORY_LOCK & 1)
    services->locks = heap_allocate(&process->heap, sizeof(LockSlot) << SLOT_BITS);
}

void holders_forget(Process *process) {
  LockSlot *slots = process->services->locks;
  for (size_t i = 0; slots && i < 1 << SLOT_BITS; i++)
    if (slots[i].waits || slots[i].lock)
      slots[i] = (LockSlot){0};
}

FAST_PATH LockSlot *slot_of(const void *lock) {
  const Copy *copy = own_pages()->copy;
  LockSlot *slots = copy ? copy->process->services->locks : NULL;
  return slots ? &slots[(uintptr_t)lock * GOLDEN_RATIO >> (64 - SLOT_BITS)] : NULL;
}

FAST_PATH uint64_t one_wait_now(void) {
  return clock_ticks() << WAITER_BITS | 1;
}

// All the ticks that threads have ever waited, in the upper bits.
FAST_PATH uint64_t total_waited(const LockSlot *slot) {
  uint64_t waits = __atomic_load_n(&slot->waits, __ATOMIC_RELAXED),
           waiters = waits % (1 << WAITER_BITS);
  return (UNLIKELY(waiters) ? waiters * one_wait_now() : 0) - waits;
}

// A lock that looks free may go to another thread first, unless this one has long had it to itself.
FAST_PATH bool may_wait(const LockSlot *slot, const void *lock, bool is_shared) {
  enum { CALM_TAKES = 64 };
  const void *held = __atomic_load_n(&slot->lock, __ATOMIC_RELAXED);
  bool is_own = slot->holder == thread_pointer();
  if (held)
    return held == lock && !is_own && !(is_shared && slot->readers);
  return !is_shared && !(is_own && slot->takes_in_a_row >= CALM_TAKES);
}

FAST_PATH bool begin_wait(LockSlot *slot, const void *lock) {
  slot->waited_for = lock;
  __atomic_fetch_add(&slot->waits, one_wait_now(), __ATOMIC_RELAXED);
  return true;
}

int64_t __instrumentor_core_want_lock(const void *lock, bool is_shared) {
  LockSlot *slot = slot_of(lock);
  return slot && UNLIKELY(may_wait(slot, lock, is_shared)) && begin_wait(slot, lock);
}

int64_t __instrumentor_core_wait_for_lock(const void *lock) {
  LockSlot *slot = slot_of(lock);
  return slot && !slot->lock && begin_wait(slot, lock);
}

void __instrumentor_core_take_lock(const void *lock, int64_t has_waited, bool is_taken,
                                   bool is_shared) {
  LockSlot *slot = slot_of(lock);
  if (slot && UNLIKELY(has_waited))
    __atomic_fetch_sub(&slot->waits, one_wait_now(), __ATOMIC_RELAXED);
  if (!slot || !is_taken || (slot->lock && slot->lock != lock))
    return;
  if (is_shared) {
    slot->shared_lock = lock;
    if (__atomic_fetch_add(&slot->readers, 1, __ATOMIC_RELAXED))
      return;
  } else if (slot->lock && slot->holder == thread_pointer()) {
    slot->depth++;
    return;
  } else {
    slot->readers = 0;
  }
  slot->takes_in_a_row = slot->holder == thread_pointer() ? slot->takes_in_a_row + 1 : 0;
  slot->holder = is_shared ? 0 : thread_pointer();
  slot->taken_at = (uintptr_t)__builtin_return_address(0);
  slot->depth = 0;
  slot->waited_when_taken = total_waited(slot);
  __atomic_store_n(&slot->lock, lock, __ATOMIC_RELAXED);
}

typedef struct {
  uintptr_t taken_at;
  uint64_t ticks;
  bool is_blamed;
} Blame;

static void blame_holder(ToolThread *thread, void *context) {
  Blame *blame = context;
  uint64_t nanoseconds = clock_scale(blame->ticks, thread->track.header->tick_length);
  if (nanoseconds < LEAST_BLAMED_NS)
    return;
  blame->is_blamed = true;
  findings_add_holder(thread, blame->taken_at, nanoseconds);
}

__attribute__((noinline)) static void add_waits(LockSlot *slot, uint64_t ticks) {
  Blame blame = {slot->taken_at,
                 .ticks = ticks + __atomic_exchange_n(&slot->unblamed_ticks, 0, __ATOMIC_RELAXED)};
  announce_to_tools(INSTRUMENTOR_CATEGORY_LOCK, blame_holder, &blame);
  if (!blame.is_blamed && !kit_header(own_pages())->is_dormant)
    __atomic_fetch_add(&slot->unblamed_ticks, blame.ticks, __ATOMIC_RELAXED);
}

void __instrumentor_core_release_lock(const void *lock) {
  LockSlot *slot = slot_of(lock);
  if (!slot)
    return;
  bool is_reader = slot->readers && slot->shared_lock == lock;
  if (is_reader ? __atomic_sub_fetch(&slot->readers, 1, __ATOMIC_RELAXED) != 0
                : slot->lock != lock || slot->holder != thread_pointer())
    return;
  if (slot->depth) {
    slot->depth--;
    return;
  }
  int64_t waited = (int64_t)(total_waited(slot) - slot->waited_when_taken);
  if (UNLIKELY(waited > 0) && slot->waited_for == lock)
    add_waits(slot, (uint64_t)waited >> WAITER_BITS);
  __atomic_store_n(&slot->lock, NULL, __ATOMIC_RELAXED);
}

// The caller pays for all waits since the last waking. The lock is free already, so its next holder
// may run this function at the same time.
void __instrumentor_core_wake_waiters(const void *lock) {
  LockSlot *slot = slot_of(lock);
  if (!slot || slot->lock || slot->waited_for != lock)
    return;
  uint64_t total = total_waited(slot);
  int64_t waited =
      (int64_t)(total - __atomic_exchange_n(&slot->waited_when_taken, total, __ATOMIC_RELAXED));
  slot->taken_at = 0;
  if (waited > 0)
    add_waits(slot, (uint64_t)waited >> WAITER_BITS);
}
