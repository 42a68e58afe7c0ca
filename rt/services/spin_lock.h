// A lock for a few instructions. Unlike the process's, it makes no system call unless it has to
// wait.
#ifndef RT_SERVICES_SPIN_LOCK_H
#define RT_SERVICES_SPIN_LOCK_H

#include "core/process.h"

// The holder's thread pointer, or 0.
typedef uintptr_t SpinLock;

// False if the calling thread has it already, as in a signal's handler.
static inline bool spin_lock(SpinLock *lock) {
  enum { LOOKS_BEFORE_YIELDING = 1 << 10 };
  uintptr_t self = thread_pointer(), holder = 0;
  // An atomic instruction would take longer than all that the lock guards.
  if (is_only_thread() && !__atomic_load_n(lock, __ATOMIC_RELAXED)) {
    __atomic_store_n(lock, self, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return true;
  }
  while (UNLIKELY(!__atomic_compare_exchange_n(lock, &holder, self, false, __ATOMIC_ACQUIRE,
                                               __ATOMIC_RELAXED))) {
    if (holder == self)
      return false;
    for (unsigned looks = 1; (holder = __atomic_load_n(lock, __ATOMIC_RELAXED)); looks++)
      if (looks % LOOKS_BEFORE_YIELDING == 0)
        SYSTEM(SYS_sched_yield);
  }
  return true;
}

static inline void spin_unlock(SpinLock *lock) {
  __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
}

#endif
