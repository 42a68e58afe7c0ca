// Finds overflows of heap, stack and global objects, and uses after free or after a scope's end.
//
//   instrumentor cc --runtime address_checker.c -O2 -g app.c -o app
//
// At -O0, add --stage mid: clang marks no scopes otherwise. All code that frees the program's
// blocks must be instrumented.
#include <instrumentor/tool.h>
#include <malloc.h>
#include <stdlib.h>

INSTRUMENTOR_TOOL(addresses);
INSTRUMENTOR_OPTION(exit_on_unwind, true);
INSTRUMENTOR_FILTER(pre_call, "callee_name.matches(\"^(malloc|calloc|realloc|free)$\")");
INSTRUMENTOR_FILTER(pre_global, "is_definition");
INSTRUMENTOR_FILTER(post_base_pointer_info, "base_pointer_kind != instruction");

enum { GRANULE = 8, GUARD = 32, QUARANTINE = 1 << 12, MOST_LOCALS = 1 << 12 };
// Of a granule. From 1 to 7, so many of its bytes may be used.
enum { USABLE = 0, OVERFLOW = -1, FREED = -2, OUT_OF_SCOPE = -3 };

INSTRUMENTOR_FLAT_SHADOW(state_of, int8_t, GRANULE);
INSTRUMENTOR_SHADOW(size_of_global, uint32_t, 1);

static void *_Atomic quarantine[QUARANTINE];
static _Atomic unsigned freed_count;
static char *last_global;
static _Thread_local struct {
  char *start;
  size_t size;
} locals[MOST_LOCALS];
static _Thread_local unsigned local_count;

static size_t room_in_region(const char *start) {
  return INSTRUMENTOR_SHADOW_REGION - (uintptr_t)start % INSTRUMENTOR_SHADOW_REGION;
}

INSTRUMENTOR_SELDOM void mark_slowly(const char *start, size_t size, int8_t state) {
  for (size_t part; size; start += part, size -= part) {
    part = room_in_region(start) < size ? room_in_region(start) : size;
    memset(state_of(start), state, (part + GRANULE - 1) / GRANULE);
  }
}

// For a local, whose size is a constant, this comes to a few stores.
__attribute__((always_inline)) static void mark(const char *start, size_t size, int8_t state) {
  if (__builtin_expect(size < room_in_region(start), true))
    memset(state_of(start), state, (size + GRANULE - 1) / GRANULE);
  else
    mark_slowly(start, size, state);
  if (state == USABLE && size % GRANULE)
    *state_of(start + size) = (int8_t)(size % GRANULE);
}

static void *checked_malloc(size_t size) {
  char *block = size + GUARD > size ? malloc(size + GUARD) : NULL;
  if (block) {
    mark(block - GRANULE, GRANULE + malloc_usable_size(block), OVERFLOW);
    mark(block, size, USABLE);
  }
  return block;
}

static void *checked_calloc(size_t count, size_t size) {
  void *block = __builtin_mul_overflow(count, size, &size) ? NULL : checked_malloc(size);
  return block ? memset(block, 0, size) : NULL;
}

// A block is held back for a while, so that a late use of it still shows.
static void checked_free(char *block) {
  if (!block)
    return;
  mark(block, malloc_usable_size(block), FREED);
  block = __c11_atomic_exchange(&quarantine[freed_count++ % QUARANTINE], block, __ATOMIC_ACQ_REL);
  if (block)
    mark(block - GRANULE, GRANULE + malloc_usable_size(block), USABLE);
  free(block);
}

static void *checked_realloc(char *old, size_t size) {
  char *block = checked_malloc(size);
  if (block && old) {
    memcpy(block, old, size < malloc_usable_size(old) ? size : malloc_usable_size(old));
    checked_free(old);
  }
  return block;
}

void *__instrumentor_pre_call(void *callee, char *callee_name) {
  (void)callee;
  return *callee_name == 'm'   ? (void *)checked_malloc
         : *callee_name == 'c' ? (void *)checked_calloc
         : *callee_name == 'r' ? (void *)checked_realloc
                               : (void *)checked_free;
}

static int64_t guard_for(int64_t alignment) {
  return alignment > GUARD ? alignment : GUARD;
}

int64_t __instrumentor_pre_alloca(int64_t size, int64_t alignment) {
  return size + 2 * guard_for(alignment);
}

// A post hook gets the size as it was declared.
void *__instrumentor_post_alloca(void *address, int64_t size, int64_t alignment) {
  char *start = (char *)address + -(uintptr_t)address % GRANULE,
       *variable = start + guard_for(alignment);
  int64_t whole = guard_for(alignment) + (size + GUARD - GRANULE) / GRANULE * GRANULE;
  if (local_count < MOST_LOCALS) {
    locals[local_count].start = start, locals[local_count++].size = whole;
    mark(start, whole, OVERFLOW);
    mark(variable, size, USABLE);
  }
  return variable;
}

void __instrumentor_post_lifetime_start(void *address, int64_t size) {
  mark(address, size, USABLE);
}

void __instrumentor_pre_lifetime_end(void *address, int64_t size) {
  if (local_count < MOST_LOCALS)
    mark(address, size, OUT_OF_SCOPE);
}

void __instrumentor_post_function(void) {
  for (; local_count && locals[local_count - 1].start < (char *)__builtin_frame_address(0);
       local_count--)
    mark(locals[local_count - 1].start, locals[local_count - 1].size, USABLE);
}

// Globals lie side by side with no room for guards, so they are checked by where an access started.
void __instrumentor_pre_global(void *address, int64_t declared_size) {
  *size_of_global(address) = (uint32_t)declared_size;
  last_global = (char *)address > last_global ? address : last_global;
}

INSTRUMENTOR_SELDOM char *end_of_global(char *start) {
  return *size_of_global(start) ? start + *size_of_global(start) : NULL;
}

void *__instrumentor_post_base_pointer_info(void *base_pointer) {
  return (char *)base_pointer <= last_global ? end_of_global(base_pointer) : NULL;
}

INSTRUMENTOR_SELDOM void check_closely(const char *pointer, const char *global_end, int64_t size,
                                       const struct instrumentor_site *site) {
  if (global_end && pointer + size > global_end)
    instrumentor_finding(site, "overflow of a global: %d bytes at %p", (int)size, pointer);
  if ((int64_t)((uintptr_t)pointer % GRANULE) + size <= *state_of(pointer))
    return;
  for (const char *byte = pointer; byte < pointer + size; byte++) {
    int state = (int)*state_of(byte);
    if (state == USABLE || (int)((uintptr_t)byte % GRANULE) < state)
      continue;
    const char *problem = state == FREED          ? "use after free"
                          : state == OUT_OF_SCOPE ? "use after scope"
                                                  : "overflow";
    instrumentor_finding(site, "%s: %d bytes at %p", problem, (int)size, pointer);
    return;
  }
}

// With no global, its last byte wraps round to the highest address.
__attribute__((always_inline)) static void check(const char *pointer, const char *global_end,
                                                 int64_t size,
                                                 const struct instrumentor_site *site) {
  const char *last = pointer + size - 1;
  if (state_of_may_be_set(pointer) || (size > GRANULE && state_of_may_be_set(last)) ||
      (uintptr_t)last > (uintptr_t)global_end - 1)
    check_closely(pointer, global_end, size, site);
}

void __instrumentor_pre_load(void *pointer, void *base_pointer_info, int64_t value_size,
                             const struct instrumentor_site *site) {
  check(pointer, base_pointer_info, value_size, site);
}

void __instrumentor_pre_store(void *pointer, void *base_pointer_info, int64_t value_size,
                              const struct instrumentor_site *site) {
  check(pointer, base_pointer_info, value_size, site);
}

void __instrumentor_pre_memory_block(void *destination, void *source, int64_t size,
                                     const struct instrumentor_site *site) {
  if (size)
    check(destination, NULL, size, site);
  if (size && source)
    check(source, NULL, size, site);
}
