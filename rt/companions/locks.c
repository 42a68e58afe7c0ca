// The hooks that the rewriter adds once beside all the tools that measure time, to find who holds a
// lock while others wait for it.
#include "core/entry.h"

// clang-format off
#define OF_LIBCXX(name) "std::__1::((recursive_|shared_)?(timed_)?mutex|__shared_mutex_base)::" name "(_shared)?[(][)]"
// WAITS are all of the category lock. TRIES and RELEASES are not.
#define WAITS "pthread_(mutex_|spin_|rwlock_)(timed|clock)?(rd|wr)?lock|mtx_(timed)?lock|omp_set_(nest_)?lock_?"        \
  "|__kmpc_critical(_with_hint)?|" OF_LIBCXX("lock")
#define TRIES "pthread_(mutex|spin|rwlock)_try(rd|wr)?lock|mtx_trylock|omp_test_(nest_)?lock_?"                          \
  "|" OF_LIBCXX("try_lock")
#define RELEASES "pthread_(mutex|spin|rwlock)_unlock|mtx_unlock|omp_unset_(nest_)?lock_?|__kmpc_end_critical"           \
  "|" OF_LIBCXX("unlock")
// These release a lock, and take it again.
#define CONDITIONS "(pthread_cond|cnd)_(timed|clock)?wait|std::(__1::)?condition_variable::(wait|__do_timed_wait)[(].*"
// Rust takes and releases its locks inline, and calls these only if a thread has to wait.
#define OF_RUST(names) "<?std::sys::.*(Mutex|RwLock)>?::(" names ")(::h[0-9a-f]+)?"
#define RUST_WAITS OF_RUST("(lock|read|write)_contended")
#define RUST_WAKES OF_RUST("wake|wake_writer_or_readers")
INSTRUMENTOR_FILTER(pre_call, "!is_definition && callee_name.matches(\"^(" WAITS "|" RELEASES "|" CONDITIONS "|" RUST_WAITS "|" RUST_WAKES ")$\")");
INSTRUMENTOR_FILTER(post_call, "!is_definition && callee_name.matches(\"^(" WAITS "|" TRIES "|" CONDITIONS "|" RUST_WAITS ")$\")");
// clang-format on

#define INLINE __attribute__((always_inline)) static inline

// Unrolled, it folds for a name that is a constant, even without optimisation.
INLINE bool starts_with(const char *name, const char *start) {
  enum { LONGEST_START = 24 };
#pragma unroll
  for (int i = 0; i < LONGEST_START; i++)
    if (!start[i] || name[i] != start[i])
      return !start[i];
  return true;
}

INLINE bool is_condition_of_cxx(const char *name) {
  return starts_with(name, "std::cond") || starts_with(name, "std::__1::cond");
}

INLINE bool is_condition(const char *name) {
  return starts_with(name, "pthread_cond") || starts_with(name, "cnd") || is_condition_of_cxx(name);
}

INLINE bool is_of_rust(const char *name) {
  return starts_with(name, "std::sys::") || starts_with(name, "<std::sys::");
}

INLINE bool is_for_reading(const char *name) {
  return starts_with(name, "pthread_rwlock_rd") || starts_with(name, "pthread_rwlock_tryrd") ||
         starts_with(name, "pthread_rwlock_timedrd") ||
         starts_with(name, "pthread_rwlock_clockrd") ||
         (starts_with(name, "std::__1::") && __builtin_strstr(name, "_shared("));
}

// A condition that has timed out has taken the lock too.
INLINE bool has_taken(const char *name, int32_t category, int64_t returned) {
  bool returns_success = starts_with(name, "omp_test") ||
                         (starts_with(name, "std::") && category != INSTRUMENTOR_CATEGORY_LOCK);
  return returns_success ? returned : !returned || is_condition(name);
}

INLINE const void *lock_of(const char *name, const void *parameters, int32_t count) {
  uint32_t position = starts_with(name, "__kmpc") ? 2 : is_condition(name);
  void *const *lock = getValuePackEntry(parameters, (uint32_t)count, position, NULL);
  // A unique_lock starts with the address of its mutex.
  return !lock ? NULL : is_condition_of_cxx(name) ? *(void *const *)*lock : *lock;
}

__attribute__((always_inline)) void __instrumentor_pre_call(char *callee_name, int32_t category,
                                                            int32_t num_parameters,
                                                            const void *parameters, int64_t *memo) {
  const void *lock = lock_of(callee_name, parameters, num_parameters);
  if (is_of_rust(callee_name) && category == INSTRUMENTOR_CATEGORY_LOCK)
    *memo = __instrumentor_core_wait_for_lock(lock);
  else if (is_of_rust(callee_name))
    __instrumentor_core_wake_waiters(lock);
  else if (category == INSTRUMENTOR_CATEGORY_LOCK && !is_condition(callee_name))
    *memo = __instrumentor_core_want_lock(lock, is_for_reading(callee_name));
  else
    __instrumentor_core_release_lock(lock);
}

__attribute__((always_inline)) void
__instrumentor_post_call(char *callee_name, int32_t category, int64_t return_value,
                         int32_t num_parameters, const void *parameters, const int64_t *memo) {
  __instrumentor_core_take_lock(lock_of(callee_name, parameters, num_parameters), *memo,
                                !is_of_rust(callee_name) &&
                                    has_taken(callee_name, category, return_value),
                                is_for_reading(callee_name));
}
