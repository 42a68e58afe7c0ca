// Stops a single-threaded program at the first access outside a global or local variable.
//
//   instrumentor cc --runtime bounds_checker.c -g app.c -o app
//
// The search for an object runs once for each base pointer. Each access then only compares.
#include <instrumentor/runtime.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_OBJECTS = 1 << 16, DEEPEST = 1 << 16 };

typedef struct {
  uintptr_t start, end;
} Object;

// Globals come first, then the locals of each open call.
static Object objects[MOST_OBJECTS];
static int object_count, counts_at_entry[DEEPEST], depth;

static void add_object(void *address, int64_t size) {
  if (size && object_count < MOST_OBJECTS)
    objects[object_count++] = (Object){(uintptr_t)address, (uintptr_t)address + (uint64_t)size};
}

void __instrumentor_pre_global(void *address, int64_t declared_size) {
  add_object(address, declared_size);
}

void __instrumentor_post_alloca(void *address, int64_t size) {
  add_object(address, size);
}

void __instrumentor_pre_function(void) {
  if (++depth < DEEPEST)
    counts_at_entry[depth] = object_count;
}

void __instrumentor_post_function(void) {
  if (depth-- < DEEPEST)
    object_count = counts_at_entry[depth + 1];
}

// Only a pointer to an
// object's start is followed. Null means that nothing is known.
__attribute__((noinline)) void *__instrumentor_post_base_pointer_info(void *base_pointer) {
  for (int i = object_count; i-- > 0;)
    if (objects[i].start == (uintptr_t)base_pointer)
      return &objects[i];
  return NULL;
}

static void check(const char *verb, void *pointer, const Object *object, int64_t size,
                  const struct instrumentor_site *site) {
  uintptr_t start = (uintptr_t)pointer;
  if (!object || (start >= object->start && start + (uint64_t)size <= object->end))
    return;
  fprintf(stderr, "%s:%u: out of bounds: %s of %lld bytes at offset %lld of an object of %lld\n",
          site->file, site->line, verb, (long long)size, (long long)(start - object->start),
          (long long)(object->end - object->start));
  _Exit(1);
}

void __instrumentor_pre_load(void *pointer, void *base_pointer_info, int64_t value_size,
                             const struct instrumentor_site *site) {
  check("read", pointer, base_pointer_info, value_size, site);
}

void __instrumentor_pre_store(void *pointer, void *base_pointer_info, int64_t value_size,
                              const struct instrumentor_site *site) {
  check("write", pointer, base_pointer_info, value_size, site);
}
