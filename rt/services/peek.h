// Reading memory that may not be there, without ever faulting.
#ifndef RT_SERVICES_PEEK_H
#define RT_SERVICES_PEEK_H

#include "core/process.h"

// The part of a thread's own stack that is known to be readable, as it stays while the thread
// lives.
typedef struct {
  uintptr_t low, high;
  // A page below `low` is not readable.
  bool cannot_grow;
} StackBounds;

// For the calling thread.
StackBounds stack_bounds_start(void);

enum { PEEK_WINDOW = 512, LONGEST_COMPARISON = 16 };

// A thread that looks at another goes through the kernel for every read. That one may wake up at
// any moment, and end, or unload a library.
typedef struct {
  // Of /proc/self/mem.
  int descriptor;
  uintptr_t start, size;
  char bytes[PEEK_WINDOW];
} PeekWindow;

// It has one of the first two.
typedef struct {
  StackBounds *stack;
  PeekWindow *window;
  // The page that was last found to be readable.
  uintptr_t page;
} Peeker;

// Each of these is false if the bytes cannot be read.
bool peek(Peeker *peeker, uintptr_t address, void *bytes, size_t size);
// For a part of a loaded object whose code the thread is in, which the thread itself can trust.
bool peek_loaded(Peeker *peeker, uintptr_t address, void *bytes, size_t size);
// False too if the bytes are not the expected ones, which are at most LONGEST_COMPARISON.
bool peek_equals(Peeker *peeker, uintptr_t address, const char *expected, size_t size);

static inline bool stack_bounds_hold(const StackBounds *stack, uintptr_t address) {
  return address - stack->low < stack->high - stack->low;
}

// The word must be aligned.
static inline bool peek_word(Peeker *peeker, uintptr_t address, uintptr_t *word) {
  if (address % sizeof *word)
    return false;
  if (UNLIKELY(!peeker->stack || !stack_bounds_hold(peeker->stack, address)))
    return peek(peeker, address, word, sizeof *word);
  *word = *(const uintptr_t *)address; // NOLINT(performance-no-int-to-ptr)
  return true;
}

#endif
