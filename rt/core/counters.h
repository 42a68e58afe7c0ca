// The recorder for tools that count in each site's state, on the host and on GPUs.
#ifndef RT_CORE_COUNTERS_H
#define RT_CORE_COUNTERS_H

#include <instrumentor/runtime.h>

#if !INSTRUMENTOR_ON_GPU && __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define IS_SINGLE_THREADED __libc_single_threaded
#else
#define IS_SINGLE_THREADED 0
#endif

// Exact under threads. A locked add costs several times a plain one, so it waits for the second
// thread.
__attribute__((always_inline)) static inline void counter_add(uint64_t *counter, uint64_t amount) {
#if INSTRUMENTOR_ON_GPU
  // Through a generic pointer, each add would first ask which memory it points to.
  __scoped_atomic_fetch_add((__attribute__((address_space(1))) uint64_t *)counter, amount,
                            __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
#else
#ifdef __x86_64__
  // One instruction, so that a signal handler cannot come between the load and the store.
  if (__builtin_expect(IS_SINGLE_THREADED, 1))
    __asm__("addq %1, %0" : "+m"(*counter) : "er"(amount));
  else
#endif
    __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
#endif
}

#if !INSTRUMENTOR_ON_GPU

#include "core/result.h"
#include "core/tool.h"

// Reads the counter and zeroes it.
static inline uint64_t counter_take(uint64_t *counter) {
  return __atomic_load_n(counter, __ATOMIC_RELAXED)
             ? __atomic_exchange_n(counter, 0, __ATOMIC_RELAXED)
             : 0;
}

typedef struct {
  const char *triple;
  const struct instrumentor_site *const *sites;
  int32_t count;
} Module;

// The tool defines these: the size of a site's state, and how a module's counts become records.
extern const int32_t __instrumentor_site_state_size;
void tool_drain_module(const Module *module);

#endif

#endif
