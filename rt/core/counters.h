// The recorder for tools that count in each site's state, on the host and on GPUs.
#ifndef RT_CORE_COUNTERS_H
#define RT_CORE_COUNTERS_H

#include <instrumentor/runtime.h>

#if defined(__x86_64__) && __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define CAN_SKIP_LOCK 1
#else
#define CAN_SKIP_LOCK 0
#endif

// Exact under threads and signal handlers.
__attribute__((always_inline)) static inline void counter_add(uint64_t *counter, uint64_t amount) {
#if INSTRUMENTOR_ON_GPU
  // Through a generic pointer, each add would first ask which memory it points to.
  __scoped_atomic_fetch_add((__attribute__((address_space(1))) uint64_t *)counter, amount,
                            __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
#elif CAN_SKIP_LOCK
  // A locked add is several times dearer, so it waits out of line for a second thread. The same
  // choice in C would triple the program's blocks, and its time to compile.
  __asm__("cmpb $0, %2; je 1f; addq %1, %0; 2:\n"
          ".subsection 1; 1: lock addq %1, %0; jmp 2b; .previous"
          : "+m"(*counter)
          : "er"(amount), "m"(__libc_single_threaded)
          : "cc");
#else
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
