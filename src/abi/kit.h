// What the rewriter puts into a module for the core to read. It emits each struct as a list of
// pointer-sized members, in this order.
#ifndef ABI_KIT_H
#define ABI_KIT_H

#include "abi/store.h"

#include <stddef.h>

// Covers all that the objects of one program must agree on: this file, the core's entry points, the
// records that its copies share, and `struct instrumentor_site`. The version is in the names of the
// core's symbols and of every tool's, so objects of different versions never use each other's code.
#define KIT_VERSION 2
#define KIT_SPELL(version) #version
#define KIT_SYMBOL_PREFIX(version) "__instrumentor_v" KIT_SPELL(version) "_"
#define CORE_SYMBOL_PREFIX KIT_SYMBOL_PREFIX(KIT_VERSION)

// Starts the names of the core's entry points, as code mentions them.
#define CORE_PREFIX "__instrumentor_core_"
// The KitPages, as code mentions them.
#define CORE_PAGES CORE_PREFIX "pages"

// Around all constructors and destructors that a program can have.
enum { CORE_PRIORITY = 1 };

typedef enum {
  AS_TEXT,
  AS_FLAG,
  AS_NUMBER,
  AS_FILE_NAME,
  AS_SIZE,
  AS_SECONDS,
  AS_CHOICE,
  AS_RANKS,
  AS_CATEGORIES,
  AS_FREQUENCY,
  AS_SIGNAL
} SettingType;

typedef struct {
  // Without INSTRUMENTOR_. Null ends a list.
  const char *name;
  uintptr_t type;
  // A `const char *`, a `bool` or a `uint64_t`, which holds the default until then.
  void *variable;
} KitSetting;

typedef enum {
  ON_PROCESS_START,
  ON_PROCESS_END,
  ON_THREAD_START,
  ON_THREAD_END,
  // This one takes the nanoseconds of CPU time that the sample stands for.
  ON_SAMPLE,
  // These are KitBlockFunctions.
  ON_ALLOCATE,
  ON_FREE,
  ON_LOST,
  // These are KitOrderFunctions.
  ON_ACQUIRE,
  ON_RELEASE,
  CALLBACK_COUNT
} KitCallback;

typedef void KitFunction(void);
typedef void KitBlockFunction(void *pointer, size_t size, uint32_t path, bool is_new);
typedef void KitOrderFunction(const void *object, unsigned kind);

// What a tool does, besides the services in its shape.
enum {
  COUNTS_AT_PATHS = 1,
  HAS_OWN_TABLES = 2,
  FINDS_OBJECTS = 4,
  FOLLOWS_CALLERS = 8,
  // Its hooks do more than count, so they slow some code far more than other code.
  IS_HEAVY = 16,
  // It has spans, which are taken for times on a GPU.
  HAS_SPANS = 32
};

// The functions of the tools that read the stack lie here, so that their frames can be told.
#define KIT_CODE_SECTION "instrumentor_tools"

// Each executable or library has its own for each tool.
typedef struct instrumentor_tool {
  const ToolShape *shape;
  uintptr_t shape_size, thread_state_size;
  KitFunction *callbacks[CALLBACK_COUNT];
  const KitSetting *settings;
  // Counts the executables and libraries that share the tool's variables.
  uintptr_t *users;
  // The core's own record of the tool, once it has seen this.
  struct Tool **handle;
  // If it reads the stack: the bounds of KIT_CODE_SECTION, and the path of llvm-symbolizer.
  const char *code_start, *code_end, *symbolizer;
  // The columns of INSTRUMENTOR_LEVEL and INSTRUMENTOR_ON_LOST, each plus 1; or 0.
  uintptr_t level_column, peak_column, lost_column;
  // The program's own code calls it, or the kit follows that code for it.
  uintptr_t has_hooks;
  // COUNTS_AT_PATHS and its kin.
  uintptr_t traits;
  // Null, or a list that ends with a null name.
  const struct __instrumentor_interceptor *interceptors;
} KitTool;

enum { KIT_CACHE_SHIFT = 24, KIT_CACHE_SLOTS = 1 << (32 - KIT_CACHE_SHIFT) };
#define KIT_CACHE_MULTIPLIER UINT32_C(0x9e3779b1)

// Lets a library's code find its thread's counters without thread-local storage, which would take a
// call. A thread has at most one slot, by the hash of its key. If another thread has that slot, it
// uses the thread-local word.
typedef struct {
  uintptr_t keys[KIT_CACHE_SLOTS];
  uint64_t *counters[KIT_CACHE_SLOTS];
} KitCache;

static inline size_t kit_cache_slot(uintptr_t key) {
  return (uint32_t)key * KIT_CACHE_MULTIPLIER >> KIT_CACHE_SHIFT;
}

typedef struct {
  // Ends with null.
  const KitTool *const *tools;
  // See abi/count_table.h. The first 8 bytes are a hash of the rest.
  const unsigned char *table;
  uintptr_t table_size, counter_count;
  // Where the code counts when no block can be had: one more than there are counters, from an
  // address without BINDING_BIT.
  uint64_t *spare_counters;
  // Null unless the code uses one.
  KitCache *cache;
  // The code was optimised with an earlier stage's hooks in it.
  uintptr_t is_mixed;
  // It is optimised after it has been rewritten.
  uintptr_t is_early;
} KitModule;

// Instrumented code finds its thread's counters, or its call stack, through a thread-local word.
// The word is good if it has this bit and so has the copy's `binding_mask`. One test thus finds a
// new thread, whose word is null, and a forked child, in which the kernel has wiped the mask.
enum { BINDING_BIT = 8 };

enum { KIT_SMALL_PAGE_SIZE = 1 << 12, KIT_LARGE_PAGE_SIZE = 1 << 16 };
#if defined(__x86_64__) || defined(__i386__)
enum { KIT_PAGE_SIZE = KIT_SMALL_PAGE_SIZE };
#else
enum { KIT_PAGE_SIZE = KIT_LARGE_PAGE_SIZE };
#endif

// The zeroed variable of each executable or library. The store's header is mapped over its first
// page if the program waits for `attach`.
typedef struct {
  _Alignas(KIT_PAGE_SIZE) char header[KIT_PAGE_SIZE];
  uint8_t binding_mask;
  // The number of the recording. See instrumentor_epoch.
  uint32_t epoch;
  // A thread's key in a KitCache is its thread pointer plus this. It differs for each recording,
  // and is 0 in a forked child, which so finds none of its parent's keys.
  uint64_t cache_salt;
  _Alignas(KIT_PAGE_SIZE) struct Copy *copy;
  // Null unless recording is off. See rt/core/system.h.
  struct Reserve *reserve;
  // Null unless calls of an allocator have come through this copy.
  const struct Routes *routes;
  // Its destructors have run.
  bool has_ended;
  // The categories that are frames, a bit for each.
  uint16_t categories;
} KitPages;

// The rewriter leaves out the rest of the last page.
enum { KIT_LAST_PAGE_USE = 32 };
_Static_assert(offsetof(KitPages, categories) + sizeof(uint16_t) <=
                   offsetof(KitPages, copy) + KIT_LAST_PAGE_USE,
               "KitPages has outgrown its variable");

// Hooks read only its `salt` and `is_dormant`, which are also set if it shows no store.
static inline volatile StoreHeader *kit_header(const KitPages *pages) {
  return (volatile StoreHeader *)pages->header;
}

// An ELF note of this name points to the pages, so that the copies of the core find each other even
// where a library hides its symbols. Its type is KIT_VERSION.
#define KIT_NOTE_NAME "instrumentor"

// The start of the core's code, which the rewriter fills in. Distances are from the anchor itself.
typedef struct {
  int32_t to_pages, to_imports;
} KitAnchor;

// All that the core takes from the C library. ISO C reserves these names, but for three that a
// program is unlikely to take. The weak ones may be missing.
#define KIT_IMPORTS(FUNCTION, VARIABLE)                                                            \
  FUNCTION(tss_create, false)                                                                      \
  FUNCTION(tss_set, false)                                                                         \
  FUNCTION(tss_delete, false)                                                                      \
  FUNCTION(thrd_create, false)                                                                     \
  FUNCTION(thrd_join, false)                                                                       \
  FUNCTION(__errno_location, false)                                                                \
  FUNCTION(getauxval, false)                                                                       \
  FUNCTION(__getauxval, true)                                                                      \
  FUNCTION(__register_atfork, true)                                                                \
  FUNCTION(__cxa_atexit, false)                                                                    \
  FUNCTION(__cxa_at_quick_exit, true)                                                              \
  FUNCTION(dlsym, true)                                                                            \
  FUNCTION(dl_iterate_phdr, false)                                                                 \
  FUNCTION(_dl_find_object, true)                                                                  \
  VARIABLE(__environ, false)                                                                       \
  VARIABLE(__libc_single_threaded, true)                                                           \
  VARIABLE(__dso_handle, true)

// How many of the allocators' functions in an executable its link has wrapped.
typedef enum { WRAPPED_NONE, WRAPPED_ALL_BUT_HEAPS_OF_MIMALLOC, WRAPPED_ALL } Wrapping;

#endif
