#include "services/peek.h"

#include "core/text.h"

#include <linux/futex.h>

// No processor has smaller pages.
enum { PAGE = 1 << 12 };

// To wake nobody, the kernel must still look the page up. Unlike others, this call is one that
// every sandbox allows, and that Valgrind does not take for a read.
static bool is_readable(uintptr_t page) {
  return SYSTEM(SYS_futex, page, FUTEX_WAKE_BITSET, 0, NULL, NULL, 1U << 30) >= 0;
}

// The C library keeps a thread's record at the top of its stack, and the kernel puts the random
// bytes at the top of the first thread's.
StackBounds stack_bounds_start(void) {
  bool is_first = SYSTEM(SYS_gettid) == SYSTEM(SYS_getpid);
  uintptr_t top = is_first ? auxiliary_value(AT_RANDOM) : thread_pointer() - 1;
  return (StackBounds){top / PAGE * PAGE, top / PAGE * PAGE + PAGE, false};
}

// What lies far below is likely another stack, such as a fiber's.
static void grow_towards(StackBounds *stack, uintptr_t page) {
  enum { LONGEST_STEP = 1 << 20 };
  if (stack->low - page > LONGEST_STEP)
    return;
  while (!stack->cannot_grow && page < stack->low)
    if (is_readable(stack->low - PAGE))
      stack->low -= PAGE;
    else
      stack->cannot_grow = true;
}

static bool can_read_page(Peeker *peeker, uintptr_t page) {
  if (page && page == peeker->page)
    return true;
  grow_towards(peeker->stack, page);
  if (!stack_bounds_hold(peeker->stack, page) && !is_readable(page))
    return false;
  peeker->page = page;
  return true;
}

static bool read_through_kernel(PeekWindow *window, uintptr_t address, void *bytes, size_t size) {
  if (address - window->start > window->size || size > window->size - (address - window->start)) {
    long length = system_read_at(window->descriptor, window->bytes, PEEK_WINDOW, address);
    window->start = address;
    window->size = length < 0 ? 0 : (uintptr_t)length;
    if (size > window->size)
      return false;
  }
  memcpy(bytes, window->bytes + (address - window->start), size);
  return true;
}

bool peek_loaded(Peeker *peeker, uintptr_t address, void *bytes, size_t size) {
  if (peeker->window)
    return read_through_kernel(peeker->window, address, bytes, size);
  memcpy(bytes, (const void *)address, size); // NOLINT(performance-no-int-to-ptr)
  return true;
}

bool peek(Peeker *peeker, uintptr_t address, void *bytes, size_t size) {
  return (peeker->window || (can_read_page(peeker, address / PAGE * PAGE) &&
                             can_read_page(peeker, (address + size - 1) / PAGE * PAGE))) &&
         peek_loaded(peeker, address, bytes, size);
}

bool peek_equals(Peeker *peeker, uintptr_t address, const char *expected, size_t size) {
  char found[LONGEST_COMPARISON];
  if (!peek(peeker, address, found, size))
    return false;
  while (size && found[size - 1] == expected[size - 1])
    size--;
  return !size;
}
