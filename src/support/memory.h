// Allocation that never returns null, and growable arrays.
#ifndef SUPPORT_MEMORY_H
#define SUPPORT_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// Zeroed. Running out of memory is a fatal error.
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
__attribute__((returns_nonnull)) void *reallocate(void *block, size_t count, size_t size);

// A zeroed vector is empty. Pushing may move the items.
#define VECTOR(Item)                                                                               \
  struct {                                                                                         \
    Item *items;                                                                                   \
    size_t count, capacity;                                                                        \
  }

#define vector_push(vector, ...)                                                                   \
  do {                                                                                             \
    __typeof__(*(vector)->items) pushed_ = __VA_ARGS__;                                            \
    if ((vector)->count == (vector)->capacity) {                                                   \
      (vector)->capacity = 2 * (vector)->capacity + 8;                                             \
      (vector)->items = reallocate((vector)->items, (vector)->capacity, sizeof pushed_);           \
    }                                                                                              \
    (vector)->items[(vector)->count++] = pushed_;                                                  \
  } while (0)

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_sort(vector, compare)                                                               \
  ((vector)->count                                                                                 \
       ? qsort((vector)->items, (vector)->count, sizeof(__typeof__(*(vector)->items)), compare)    \
       : (void)0)

// For comparisons: -1, 0 or 1; and the first of several that is not 0.
#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

static inline int first_order(const int *orders, size_t count) {
  while (count > 1 && !*orders)
    orders++, count--;
  return *orders;
}

#define vector_finish(vector)                                                                      \
  do {                                                                                             \
    free((vector)->items);                                                                         \
    (vector)->items = NULL;                                                                        \
    (vector)->count = (vector)->capacity = 0;                                                      \
  } while (0)

// Declares `item`, a pointer to each element of anything that has `items` and `count`.
#define FOR_EACH(item, vector)                                                                     \
  for (__typeof__((vector)->items[0]) *item = (vector)->items;                                     \
       item && item != (vector)->items + (vector)->count; item++)

#define FOR_EACH_IN_ARRAY(item, array)                                                             \
  for (__typeof__(&(array)[0]) item = (array); item != (array) + COUNT_OF(array); item++)

#endif
