// The functions through which programs get and give back memory. The core watches those that are
// loaded, and the wrapper redirects those that a link puts into the executable.
#ifndef ABI_ALLOCATORS_H
#define ABI_ALLOCATORS_H

#include <stdint.h>

// A block that a function takes is its first argument.
typedef enum {
  ALLOCATES,
  // It returns 0, and the block through its first argument.
  ALLOCATES_INDIRECTLY,
  ALLOCATES_OR_THROWS,
  COPIES_STRING,
  RESIZES,
  FREES,
  // What it allocates is a thread's, and may be pointed to only from a stack that is kept for
  // later.
  PREPARES_THREAD,
  // These are about memory that is no block, and may hold those of an allocator that we do not
  // know.
  MAPS,
  MOVES_BREAK,
  REMAPS,
  UNMAPS
} AllocatorRole;

// Each row has a name, a role, and the arguments whose product is the size: from 1, or 0 for none.
// `SIZE` is how C++ mangles size_t.
// clang-format off
#define ALLOCATORS(ROW, SIZE) \
  C_ALLOCATORS(ROW, "") \
  ROW("reallocarray", RESIZES, 2, 3) \
  ROW("posix_memalign", ALLOCATES_INDIRECTLY, 3, 0) \
  ROW("memalign", ALLOCATES, 2, 0) \
  ROW("aligned_alloc", ALLOCATES, 2, 0) \
  ROW("valloc", ALLOCATES, 1, 0) \
  ROW("pvalloc", ALLOCATES, 1, 0) \
  ROW("free_sized", FREES, 0, 0) \
  ROW("free_aligned_sized", FREES, 0, 0) \
  ROW("strdup", COPIES_STRING, 0, 0) \
  ROW("strndup", COPIES_STRING, 0, 0) \
  ROW("mmap", MAPS, 2, 0) \
  ROW("mmap64", MAPS, 2, 0) \
  ROW("mremap", REMAPS, 3, 0) \
  ROW("munmap", UNMAPS, 2, 0) \
  ROW("_dl_allocate_tls", PREPARES_THREAD, 0, 0) \
  ROW("sbrk", MOVES_BREAK, 1, 0) \
  CXX_ALLOCATORS(ROW, "_Znw" SIZE, "_ZdlPv", SIZE) \
  CXX_ALLOCATORS(ROW, "_Zna" SIZE, "_ZdaPv", SIZE) \
  JEMALLOC_ALLOCATORS(ROW, "") \
  JEMALLOC_ALLOCATORS(ROW, "_rjem_") \
  C_ALLOCATORS(ROW, "_rjem_") \
  C_ALLOCATORS(ROW, "mi_") \
  ROW("mi_zalloc", ALLOCATES, 1, 0) \
  ROW("mi_malloc_aligned", ALLOCATES, 1, 0) \
  ROW("mi_zalloc_aligned", ALLOCATES, 1, 0) \
  ROW("mi_realloc_aligned", RESIZES, 2, 0)

#define C_ALLOCATORS(ROW, PREFIX) \
  ROW(PREFIX "malloc", ALLOCATES, 1, 0) \
  ROW(PREFIX "free", FREES, 0, 0) \
  ROW(PREFIX "calloc", ALLOCATES, 1, 2) \
  ROW(PREFIX "realloc", RESIZES, 2, 0)

#define JEMALLOC_ALLOCATORS(ROW, PREFIX) \
  ROW(PREFIX "mallocx", ALLOCATES, 1, 0) \
  ROW(PREFIX "rallocx", RESIZES, 2, 0) \
  ROW(PREFIX "dallocx", FREES, 0, 0) \
  ROW(PREFIX "sdallocx", FREES, 0, 0)

#define CXX_ALLOCATORS(ROW, NEW, DELETE, SIZE) \
  CXX_FORMS(ROW, NEW, DELETE, SIZE, "") \
  CXX_FORMS(ROW, NEW, DELETE, SIZE, "St11align_val_t")

#define CXX_FORMS(ROW, NEW, DELETE, SIZE, ALIGNMENT) \
  ROW(NEW ALIGNMENT, ALLOCATES_OR_THROWS, 1, 0) \
  ROW(NEW ALIGNMENT "RKSt9nothrow_t", ALLOCATES_OR_THROWS, 1, 0) \
  ROW(DELETE ALIGNMENT, FREES, 0, 0) \
  ROW(DELETE SIZE ALIGNMENT, FREES, 0, 0) \
  ROW(DELETE ALIGNMENT "RKSt9nothrow_t", FREES, 0, 0)
// clang-format on

// The positions of the first rows.
enum { MALLOC_ROW, FREE_ROW };

typedef struct {
  char name[37];
  uint8_t role, size, factor;
} Allocator;

#define ALLOCATOR_ROW(name, role, size, factor) {name, role, size, factor},
enum {
  ALLOCATOR_COUNT = sizeof((Allocator[]){ALLOCATORS(ALLOCATOR_ROW, "m")}) / sizeof(Allocator)
};

static inline _Bool allocator_is_of_cxx(const Allocator *allocator) {
  return allocator->name[0] == '_' && allocator->name[1] == 'Z';
}

// `new` and `delete` go on to malloc and free, and so need watching only in a file that has a
// malloc of its own, which they may reach unseen. But an aligned `new` rounds its size up on the
// way.
static inline _Bool allocator_passes_call_on(const Allocator *allocator) {
  const char *parameters = allocator->name + sizeof "_Znwm" - 1;
  return allocator_is_of_cxx(allocator) &&
         (allocator->role != ALLOCATES_OR_THROWS || *parameters != 'S');
}

// On i386, its last argument takes two words, which is one more than a wrapper passes on.
static inline _Bool allocator_has_wide_offset(const Allocator *allocator) {
  return allocator->role == MAPS && allocator->name[sizeof "mmap" - 1];
}

// Each tool that watches allocations has its KitTool's address in this section.
#define KIT_EARLY_SECTION "instrumentor_early"

#endif
