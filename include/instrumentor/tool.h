// The kit for tools: counters, call paths, findings, and memory that is safe inside a hook. What a
// tool records with it becomes a result that `instrumentor report` reads, however the program ends.
// It compiles as C and as C++. instrumentor-kit(7) explains it with examples.
//
// Names that start with two underscores are the kit's own, and may change.
#ifndef INSTRUMENTOR_TOOL_H
#define INSTRUMENTOR_TOOL_H

#include <instrumentor/device_findings.h>
#include <instrumentor/lanes.h>
#include <instrumentor/nest.h>
#include <instrumentor/runtime.h>

#include <stdarg.h>
#include <stdbool.h>

// ---- Declaring a tool. Each of these stands at file scope, and ends with a semicolon.

// The tool's name, then its columns. Each column becomes a constant of that name.
#define INSTRUMENTOR_TOOL(...)                                                                     \
  __INSTRUMENTOR_COLUMNS(__VA_ARGS__, );                                                           \
  __INSTRUMENTOR_NAME_ON_GPU(__VA_ARGS__, )                                                        \
  __INSTRUMENTOR_DECLARE(tool, #__VA_ARGS__)

// A condition in the filter language of instrumentor-config(5), for a hook such as pre_store.
#define INSTRUMENTOR_FILTER(hook, condition) __INSTRUMENTOR_DECLARE(filter_##hook, condition)
// Any option of a config; or `stage`, which is "early", "mid" or "late".
#define INSTRUMENTOR_OPTION(option, value) __INSTRUMENTOR_DECLARE(option_##option, value)

// The column's unit. Reports show "ns" as a time.
#define INSTRUMENTOR_UNIT(column, unit) __INSTRUMENTOR_DECLARE(unit_##column, unit)
// The columns whose sum orders rows and shades lines. Without this, it is the first.
#define INSTRUMENTOR_WEIGHT(...) __INSTRUMENTOR_DECLARE(weight, #__VA_ARGS__)
// The key under which records have the label that instrumentor_count_as was given.
#define INSTRUMENTOR_LABEL(key) __INSTRUMENTOR_DECLARE(label, #key)
// Places that never ran are listed too, and reports say how many lines this column found to run.
#define INSTRUMENTOR_COVERAGE(column) __INSTRUMENTOR_DECLARE(coverage, #column)
// The column keeps the least or the most that instrumentor_observe was given, and not a sum.
#define INSTRUMENTOR_LEAST(column) __INSTRUMENTOR_DECLARE(merge_##column, "least")
#define INSTRUMENTOR_MOST(column) __INSTRUMENTOR_DECLARE(merge_##column, "most")
// Reports get a column of this name, with one column divided by another.
#define INSTRUMENTOR_MEAN(name, total, count) __INSTRUMENTOR_DECLARE(mean_##name, #total " " #count)
// The same as a percentage, such as that of misses in accesses.
#define INSTRUMENTOR_PERCENT(name, part, whole)                                                    \
  __INSTRUMENTOR_DECLARE(mean_##name, #part " " #whole " percent")
// The first column is a level: instrumentor_count_at raises and lowers it. The kit keeps its
// history, and fills the second with what each path had when the total was highest. `name` is what
// reports call the level while the process runs, such as "live bytes".
#define INSTRUMENTOR_LEVEL(column, peak_column, name)                                              \
  __INSTRUMENTOR_DECLARE(level, #column " " #peak_column " " name)
// The tool has no columns of its own, and calls instrumentor_experiment. Reports rank its places by
// what speeding them up would gain.
#define INSTRUMENTOR_EXPERIMENTS() __INSTRUMENTOR_DECLARE(experiments, "")

// The kit times every call, and adds to the first three columns of its path: the number of calls,
// inclusive time and self time.
#define INSTRUMENTOR_TIME_CALLS() __INSTRUMENTOR_DECLARE(calls, "timed")
// The same columns, but the time comes from a timer, and no call reads the clock.
#define INSTRUMENTOR_SAMPLE_CALLS() __INSTRUMENTOR_DECLARE(calls, "sampled")
// A timer fills the second and third columns, inclusive and self time, for paths from the stack. No
// hook is needed for that. The first column is the tool's own count of each function's calls, and a
// label names the callee of a call site.
#define INSTRUMENTOR_SAMPLE_STACKS() __INSTRUMENTOR_DECLARE(calls, "stacks")
// The label of a call through a pointer.
#define INSTRUMENTOR_INDIRECT_CALLEE "(through a pointer)"
// The kit records every call in a timeline. Such a tool has no columns.
#define INSTRUMENTOR_TIMELINE() __INSTRUMENTOR_DECLARE(calls, "timeline")

// A variable that INSTRUMENTOR_<TOOL>_<NAME> sets before the process's callback runs.
#define INSTRUMENTOR_NUMBER_SETTING(name, fallback)                                                \
  __INSTRUMENTOR_SETTING(number, uint64_t, name, fallback)
#define INSTRUMENTOR_FLAG_SETTING(name, fallback) __INSTRUMENTOR_SETTING(flag, bool, name, fallback)
#define INSTRUMENTOR_TEXT_SETTING(name, fallback)                                                  \
  __INSTRUMENTOR_SETTING(text, const char *, name, fallback)

// A table of the tool's own, with up to three keys and its own columns:
//
//   INSTRUMENTOR_TABLE(copies, (site from, magnitude size), count, bytes);
//   copies(site, size)->count++;
//
// A key is a `site`, `path`, `object`, `text`, `number` or `magnitude`. The function gives the
// calling thread's row, and never null. A row holds for as long as instrumentor_epoch() is the
// same.
#define INSTRUMENTOR_TABLE(name, keys, ...)                                                        \
  __INSTRUMENTOR_ASSERT(__INSTRUMENTOR_ALL(__INSTRUMENTOR_EACH_KEY(__INSTRUMENTOR_IS_KEY, keys)),  \
                        "a key starts with site, path, object, text, number or magnitude");        \
  struct name##_row {                                                                              \
    uint64_t __VA_ARGS__;                                                                          \
  };                                                                                               \
  __INSTRUMENTOR_ON_HOST struct name##_row *name(                                                  \
      __INSTRUMENTOR_EACH_KEY(__INSTRUMENTOR_KEY_PARAMETER, keys)) {                               \
    static const struct __instrumentor_table table_ = {                                            \
        #name,                                                                                     \
        {__INSTRUMENTOR_EACH_KEY(__INSTRUMENTOR_KEY_KIND, keys)},                                  \
        sizeof(struct name##_row) / sizeof(uint64_t)};                                             \
    static struct name##_row spare_;                                                               \
    const uint64_t words_[__INSTRUMENTOR_MOST_KEYS] = {                                            \
        __INSTRUMENTOR_EACH_KEY(__INSTRUMENTOR_KEY_WORD, keys)};                                   \
    void *row_ = __instrumentor_core_row(__INSTRUMENTOR_SELF, &table_, words_);                    \
    return row_ ? (struct name##_row *)row_ : &spare_;                                             \
  }                                                                                                \
  __INSTRUMENTOR_DECLARE(table_##name, #keys #__VA_ARGS__)

// The table `spans`, whose rows are not shown as a table, but on the timeline's track of that name.
// They are for what does not happen on a thread. Times are those of instrumentor_nanoseconds.
#define INSTRUMENTOR_SPANS()                                                                       \
  INSTRUMENTOR_TABLE(spans, (text track, text name, number start_ns), duration_ns)

// Defines `Type *name(void)`, which gives the calling thread's own zeroed Type.
#define INSTRUMENTOR_THREAD_STATE(name, Type)                                                      \
  __INSTRUMENTOR_ON_HOST Type *name(void) {                                                        \
    return (Type *)__instrumentor_thread_state();                                                  \
  }                                                                                                \
  __INSTRUMENTOR_DECLARE(thread_state, (uint64_t)sizeof(Type))

// Defines `Cell *name(const void *address)`, which gives the zeroed cell of each `granule` bytes of
// the program's memory. The granule is a power of two, up to INSTRUMENTOR_SHADOW_REGION. Only the
// cells of one such region lie next to each other. For the cells of a range, it also defines
// `name_clear(start, size)` and `name_copy(to, from, size)`.
#define INSTRUMENTOR_SHADOW(name, Cell, granule)                                                   \
  __attribute__((unused)) static struct __instrumentor_shadow name##_tables_;                      \
  __INSTRUMENTOR_ON_HOST Cell *name(const void *address) {                                         \
    Cell *cells = (Cell *)__instrumentor_shadow_region(&name##_tables_, (uintptr_t)address,        \
                                                       INSTRUMENTOR_SHADOW_REGION / (granule) *    \
                                                           sizeof(Cell));                          \
    return cells ? cells + (uintptr_t)address % INSTRUMENTOR_SHADOW_REGION / (granule) : cells;    \
  }                                                                                                \
  __INSTRUMENTOR_ON_HOST struct __instrumentor_cells name##_cells_of_(void) {                      \
    struct __instrumentor_cells cells = {&name##_tables_, NULL, 0, sizeof(Cell), granule};         \
    return cells;                                                                                  \
  }                                                                                                \
  __INSTRUMENTOR_SHADOW_RANGES(name)                                                               \
  typedef char name##_granule_is_a_power_of_two[INSTRUMENTOR_SHADOW_REGION % (granule) ? -1 : 1]

// The same, and also `bool name_may_be_set(const void *address)`, which has no branch and is false
// only if the cell is 0. For that, it reserves the address space for all cells when the process
// starts. Where it cannot, the test is always true, and the tool is slower but as right.
#define INSTRUMENTOR_FLAT_SHADOW(name, Cell, granule)                                              \
  INSTRUMENTOR_SHADOW(name##_in_regions_, Cell, granule);                                          \
  static union {                                                                                   \
    unsigned char first_byte;                                                                      \
    Cell cell;                                                                                     \
  } name##_unknown_ = {1};                                                                         \
  static Cell *name##_cells_ = &name##_unknown_.cell;                                              \
  static uintptr_t name##_mask_;                                                                   \
  static bool name##_has_regions_;                                                                 \
  __attribute__((constructor)) static void name##_reserve_(void) {                                 \
    void *cells = NULL;                                                                            \
    /* If the optimiser knew the mask, it would choose between that and 0 at each use. */          \
    const volatile uintptr_t mask = __INSTRUMENTOR_LAST_ADDRESS / (granule);                       \
    if (!name##_has_regions_ && __instrumentor_core_fill_slot(&cells, (mask + 1) * sizeof(Cell)))  \
      name##_cells_ = (Cell *)cells, name##_mask_ = mask;                                          \
  }                                                                                                \
  __INSTRUMENTOR_ON_HOST Cell *name##_flat_(const void *address) {                                 \
    return name##_cells_ + ((uintptr_t)address / (granule) & name##_mask_);                        \
  }                                                                                                \
  __INSTRUMENTOR_ON_HOST bool name##_may_be_set(const void *address) {                             \
    return __instrumentor_is_set(name##_flat_(address), sizeof(Cell));                             \
  }                                                                                                \
  __INSTRUMENTOR_ON_HOST Cell *name(const void *address) {                                         \
    if (name##_mask_)                                                                              \
      return name##_flat_(address);                                                                \
    name##_has_regions_ = true;                                                                    \
    return name##_in_regions_(address);                                                            \
  }                                                                                                \
  __INSTRUMENTOR_ON_HOST struct __instrumentor_cells name##_cells_of_(void) {                      \
    struct __instrumentor_cells cells = name##_in_regions__cells_of_();                            \
    cells.flat = (char *)name##_cells_, cells.mask = name##_mask_;                                 \
    return cells;                                                                                  \
  }                                                                                                \
  __INSTRUMENTOR_SHADOW_RANGES(name)                                                               \
  typedef char name##_is_defined

// A shadow that is exact to the byte, but keeps one cell for a granule until an access takes only
// part of it. Then each of its bytes gets a copy. `name(start, size, &covered)` gives the first
// cell of an access, and the number of bytes that this stands for. `name_clear(start, size)` is
// exact too, and makes each granule that it covers one cell again.
#define INSTRUMENTOR_SPLIT_SHADOW(name, Cell, granule)                                             \
  struct name##_granule_ {                                                                         \
    Cell cell;                                                                                     \
    bool is_split;                                                                                 \
  };                                                                                               \
  INSTRUMENTOR_SHADOW(name##_granules_, struct name##_granule_, granule);                          \
  INSTRUMENTOR_SHADOW(name##_bytes_, Cell, 1);                                                     \
  __INSTRUMENTOR_ON_HOST Cell *name(const void *start, size_t size, size_t *covered) {             \
    size_t offset = (uintptr_t)start % (granule);                                                  \
    struct name##_granule_ *whole = name##_granules_(start);                                       \
    bool is_whole = whole && !whole->is_split && !offset && size >= (granule);                     \
    *covered = is_whole ? (granule) : 1;                                                           \
    if (is_whole)                                                                                  \
      return &whole->cell;                                                                         \
    Cell *bytes = whole ? name##_bytes_((const char *)start - offset) : NULL;                      \
    if (!bytes)                                                                                    \
      return NULL;                                                                                 \
    for (size_t i = 0; i < (granule) && !whole->is_split; i++)                                     \
      bytes[i] = whole->cell;                                                                      \
    whole->is_split = true;                                                                        \
    return bytes + offset;                                                                         \
  }                                                                                                \
  __INSTRUMENTOR_ON_HOST void name##_clear(const void *start, size_t size) {                       \
    for (size_t done = 0, covered; done < size; done += covered) {                                 \
      const char *at = (const char *)start + done;                                                 \
      covered = (uintptr_t)at % (granule) ? 0 : (size - done) / (granule) * (granule);             \
      Cell *byte = covered ? NULL : name(at, 1, &covered);                                         \
      if (byte)                                                                                    \
        __builtin_memset((void *)byte, 0, sizeof(Cell));                                           \
      else if (covered >= (granule))                                                               \
        name##_granules__clear(at, covered);                                                       \
    }                                                                                              \
  }                                                                                                \
  typedef char name##_is_defined

enum { INSTRUMENTOR_SHADOW_REGION = 1 << 20 };

// Stands before a function that hooks seldom call. Its callers then keep their integers and
// pointers in registers.
#if INSTRUMENTOR_ON_GPU
#define INSTRUMENTOR_SELDOM __attribute__((always_inline)) static inline
#elif defined(__x86_64__) || defined(__aarch64__)
#define INSTRUMENTOR_SELDOM __attribute__((noinline, cold, preserve_most)) static
#else
#define INSTRUMENTOR_SELDOM __attribute__((noinline, cold)) static
#endif

// Each of these is followed by a function's body.
#define INSTRUMENTOR_ON_PROCESS_START __INSTRUMENTOR_CALLBACK(process_start)
#define INSTRUMENTOR_ON_PROCESS_END __INSTRUMENTOR_CALLBACK(process_end)
#define INSTRUMENTOR_ON_THREAD_START __INSTRUMENTOR_CALLBACK(thread_start)
#define INSTRUMENTOR_ON_THREAD_END __INSTRUMENTOR_CALLBACK(thread_end)
// This one runs in a signal handler, about INSTRUMENTOR_SAMPLING_FREQ times in each second that a
// thread runs. Its body has `uint64_t nanoseconds`, the CPU time that the sample stands for.
#define INSTRUMENTOR_ON_SAMPLE                                                                     \
  __INSTRUMENTOR_EXTERN void __instrumentor_declare_on_sample(uint64_t nanoseconds);               \
  void __instrumentor_declare_on_sample(uint64_t nanoseconds)

// These run for each block that any code of the process gets from an allocator, or is about to
// free. Their bodies have `void *pointer`, `size_t size`, and the `instrumentor_path path` that got
// the block. What they count at that path goes to the thread that got it. A realloc is both, and if
// it fails, the old block is told of again, with `bool is_new` false.
#define INSTRUMENTOR_ON_ALLOCATE __INSTRUMENTOR_BLOCK_CALLBACK(allocate)
#define INSTRUMENTOR_ON_FREE __INSTRUMENTOR_BLOCK_CALLBACK(free)
// The same at exit, for each block that no pointer reaches. Until then, reports show the column as
// not known. A finding there is one for each path, and sums the blocks' sizes.
#define INSTRUMENTOR_ON_LOST(column)                                                               \
  __INSTRUMENTOR_DECLARE(lost, #column);                                                           \
  __INSTRUMENTOR_BLOCK_CALLBACK(lost)

// What a thread has done before it releases an object happens before what another does after it has
// acquired that. These run on that thread, before a release and after an acquisition. Their bodies
// have `const void *object` and `enum instrumentor_synchronisation kind`.
#define INSTRUMENTOR_ON_RELEASE __INSTRUMENTOR_ORDER_CALLBACK(release)
#define INSTRUMENTOR_ON_ACQUIRE __INSTRUMENTOR_ORDER_CALLBACK(acquire)

enum instrumentor_synchronisation {
  INSTRUMENTOR_BY_LOCK,
  // A lock that is held for reading.
  INSTRUMENTOR_BY_SHARED_LOCK,
  INSTRUMENTOR_BY_ATOMIC,
  // A semaphore, a barrier, something done once, or a region or task of OpenMP. Also a write to any
  // descriptor, which a later read of any acquires.
  INSTRUMENTOR_BY_SIGNAL,
  // The creator releases, and the new thread acquires before all else.
  INSTRUMENTOR_BY_CREATION,
  // A thread releases its pthread_t as it ends, and whoever joins it acquires that.
  INSTRUMENTOR_BY_JOIN
};

// Followed by a body, which all of the process then calls in the place of the library's function.
// The body can call that as `real_name`:
//
//   INSTRUMENTOR_INTERCEPT(int, close, int descriptor) { return real_close(descriptor); }
#define INSTRUMENTOR_INTERCEPT(Result, name, ...)                                                  \
  static Result (*real_##name)(__VA_ARGS__);                                                       \
  static Result name##_interceptor_(__VA_ARGS__);                                                  \
  __INSTRUMENTOR_EXTERN const struct __instrumentor_interceptor                                    \
      __instrumentor_declare_intercept_##name;                                                     \
  const struct __instrumentor_interceptor __instrumentor_declare_intercept_##name = {              \
      #name, (void (*)(void))name##_interceptor_, (void *)&real_##name};                           \
  static Result name##_interceptor_(__VA_ARGS__)

// A map from 64-bit keys to 64-bit values, all of which are 0 at first. A zeroed map is empty.
struct instrumentor_map {
  struct instrumentor_map_node *root;
};

// A call path from the stack. It is never 0, and equal paths are equal numbers. It holds in every
// thread for as long as the process lives, and in its forked children.
typedef uint32_t instrumentor_path;

enum instrumentor_object_kind {
  INSTRUMENTOR_NO_OBJECT,
  INSTRUMENTOR_GLOBAL_OBJECT,
  INSTRUMENTOR_STACK_OBJECT,
  INSTRUMENTOR_HEAP_OBJECT
};

// A variable or a heap block. What does not apply is 0.
struct instrumentor_object {
  const char *start;
  size_t size;
  enum instrumentor_object_kind kind;
  // The path that has allocated a block.
  instrumentor_path path;
  // A variable's name, which a local has only with -g; and where it is declared.
  const char *name;
  const struct instrumentor_site *site;
};

typedef void instrumentor_map_visitor(uint64_t key, uint64_t value, void *context);

// ---- The kit's own. The functions that a tool calls follow after this part.

#ifdef __cplusplus
#define __INSTRUMENTOR_EXTERN extern "C"
extern "C" {
#else
#define __INSTRUMENTOR_EXTERN extern
#endif

// The rewriter reads these constants, and then removes them.
#define __INSTRUMENTOR_DECLARE(name, value)                                                        \
  __INSTRUMENTOR_EXTERN const __typeof__(value) __instrumentor_declare_##name;                     \
  const __typeof__(value) __instrumentor_declare_##name = value
#define __INSTRUMENTOR_COLUMNS(name, ...) enum { __instrumentor_before_columns = -1, __VA_ARGS__ }
#define __INSTRUMENTOR_CALLBACK(name)                                                              \
  __INSTRUMENTOR_EXTERN void __instrumentor_declare_on_##name(void);                               \
  void __instrumentor_declare_on_##name(void)
#define __INSTRUMENTOR_BLOCK_CALLBACK(name)                                                        \
  __INSTRUMENTOR_EXTERN void __instrumentor_declare_on_##name(void *, size_t, instrumentor_path,   \
                                                              bool);                               \
  void __instrumentor_declare_on_##name(                                                           \
      __attribute__((unused)) void *pointer, __attribute__((unused)) size_t size,                  \
      __attribute__((unused)) instrumentor_path path, __attribute__((unused)) bool is_new)

#define __INSTRUMENTOR_ORDER_CALLBACK(name)                                                        \
  __INSTRUMENTOR_EXTERN void __instrumentor_declare_on_##name(const void *,                        \
                                                              enum instrumentor_synchronisation);  \
  void __instrumentor_declare_on_##name(                                                           \
      __attribute__((unused)) const void *object,                                                  \
      __attribute__((unused)) enum instrumentor_synchronisation kind)

struct __instrumentor_interceptor {
  const char *name;
  void (*function)(void);
  void *real;
};

// A key such as `site from` is split by the macro that its first word ends.
#define __INSTRUMENTOR_KEY_site SITE, const struct instrumentor_site *, (uintptr_t),
#define __INSTRUMENTOR_KEY_path PATH, instrumentor_path, ,
#define __INSTRUMENTOR_KEY_object OBJECT, const struct instrumentor_object *, (uintptr_t),
#define __INSTRUMENTOR_KEY_text TEXT, const char *, (uintptr_t),
#define __INSTRUMENTOR_KEY_number NUMBER, int64_t, (uint64_t),
#define __INSTRUMENTOR_KEY_magnitude MAGNITUDE, uint64_t, ,
#define __INSTRUMENTOR_KEY_KIND(kind, Type, cast, name) __INSTRUMENTOR_##kind##_KEY
#define __INSTRUMENTOR_KEY_PARAMETER(kind, Type, cast, name) Type name##_key_
#define __INSTRUMENTOR_KEY_WORD(kind, Type, cast, name) cast name##_key_
#ifdef __cplusplus
#define __INSTRUMENTOR_ASSERT static_assert
#else
#define __INSTRUMENTOR_ASSERT __extension__ _Static_assert
#endif
#define __INSTRUMENTOR_FIFTH(first, second, third, fourth, fifth, ...) fifth
#define __INSTRUMENTOR_IS_KEY(...) __INSTRUMENTOR_FIFTH(__VA_ARGS__, 1, 0, 0, 0, 0)
#define __INSTRUMENTOR_ALL_THREE(first, second, third, ...) ((first) && (second) && (third))
#define __INSTRUMENTOR_ALL(...) __INSTRUMENTOR_ALL_THREE(__VA_ARGS__, 1, 1, 1)
#define __INSTRUMENTOR_APPLY(macro, ...) macro(__VA_ARGS__)
#define __INSTRUMENTOR_KEYS_1(macro, key) __INSTRUMENTOR_APPLY(macro, __INSTRUMENTOR_KEY_##key)
#define __INSTRUMENTOR_KEYS_2(macro, key, ...)                                                     \
  __INSTRUMENTOR_KEYS_1(macro, key), __INSTRUMENTOR_KEYS_1(macro, __VA_ARGS__)
#define __INSTRUMENTOR_KEYS_3(macro, key, ...)                                                     \
  __INSTRUMENTOR_KEYS_1(macro, key), __INSTRUMENTOR_KEYS_2(macro, __VA_ARGS__)
#define __INSTRUMENTOR_FOURTH(first, second, third, fourth, ...) fourth
#define __INSTRUMENTOR_KEYS(macro, ...)                                                            \
  __INSTRUMENTOR_FOURTH(__VA_ARGS__, __INSTRUMENTOR_KEYS_3, __INSTRUMENTOR_KEYS_2,                 \
                        __INSTRUMENTOR_KEYS_1, )(macro, __VA_ARGS__)
#define __INSTRUMENTOR_CONTENTS(...) __VA_ARGS__
#define __INSTRUMENTOR_EACH_KEY(macro, keys)                                                       \
  __INSTRUMENTOR_KEYS(macro, __INSTRUMENTOR_CONTENTS keys)

enum { __INSTRUMENTOR_MOST_KEYS = 3 };
enum {
  __INSTRUMENTOR_NO_KEY,
  __INSTRUMENTOR_SITE_KEY,
  __INSTRUMENTOR_PATH_KEY,
  __INSTRUMENTOR_OBJECT_KEY,
  __INSTRUMENTOR_TEXT_KEY,
  __INSTRUMENTOR_NUMBER_KEY,
  __INSTRUMENTOR_MAGNITUDE_KEY
};

struct __instrumentor_table {
  const char *name;
  uint8_t kinds[__INSTRUMENTOR_MOST_KEYS], column_count;
};

#if INSTRUMENTOR_ON_GPU
#define __INSTRUMENTOR_HOST_ONLY                                                                   \
  __attribute__((                                                                                  \
      unavailable("this part of the kit is not in GPU code; use #if !INSTRUMENTOR_ON_GPU")))
#define __INSTRUMENTOR_SETTING(kind, Type, name, fallback) __INSTRUMENTOR_HOST_ONLY extern Type name
#define __INSTRUMENTOR_THREAD_LOCAL
#define __INSTRUMENTOR_NAME_ON_GPU(name, ...)                                                      \
  __attribute__((visibility("hidden"))) const char __instrumentor_tool_name[] = #name;
#else
#define __INSTRUMENTOR_NAME_ON_GPU(...)
#define __INSTRUMENTOR_THREAD_LOCAL __thread
#define __INSTRUMENTOR_HOST_ONLY
#define __INSTRUMENTOR_SETTING(kind, Type, name, fallback)                                         \
  static Type name = fallback;                                                                     \
  __INSTRUMENTOR_DECLARE(kind##_setting_##name, (void *)&name)
#endif

#define __INSTRUMENTOR_INLINE __attribute__((always_inline)) INSTRUMENTOR_HELPER
#define __INSTRUMENTOR_ON_HOST __INSTRUMENTOR_HOST_ONLY __INSTRUMENTOR_INLINE
#define __INSTRUMENTOR_CORE __attribute__((visibility("hidden"), nothrow))

// The rewriter turns these calls into counters, for which each must keep its constant arguments.
#if __has_attribute(nomerge)
#define __INSTRUMENTOR_COUNTER __INSTRUMENTOR_CORE __attribute__((nomerge))
#else
#define __INSTRUMENTOR_COUNTER __INSTRUMENTOR_CORE
#endif

// The caller's frame must stay on the stack, and its call must keep its own line.
#if __has_attribute(not_tail_called)
#define __INSTRUMENTOR_READS_STACK __INSTRUMENTOR_COUNTER __attribute__((not_tail_called))
#else
#define __INSTRUMENTOR_READS_STACK __INSTRUMENTOR_COUNTER
#endif

struct instrumentor_tool;
// The rewriter defines these for each tool.
extern __attribute__((visibility("hidden")))
const struct instrumentor_tool __instrumentor_this_tool;
extern __attribute__((
    visibility("hidden"))) __INSTRUMENTOR_THREAD_LOCAL uintptr_t __instrumentor_this_thread;
extern __INSTRUMENTOR_THREAD_LOCAL bool __instrumentor_this_guard;

#define __INSTRUMENTOR_SELF &__instrumentor_this_tool, &__instrumentor_this_thread
#define __INSTRUMENTOR_SELF_TYPES const struct instrumentor_tool *tool, uintptr_t *word

enum {
  __INSTRUMENTOR_SHADOW_FAN_OUT = 1 << 14,
  __INSTRUMENTOR_CALLERS_OFFSET = 2 * sizeof(void *),
  __INSTRUMENTOR_LONGEST_MESSAGE = 256,
  __INSTRUMENTOR_NO_NUMBER = -1,
  __INSTRUMENTOR_NO_COLUMN = -1
};

// The columns of experiments. Time is in microseconds, and the last three give the variance.
enum {
  __INSTRUMENTOR_EXPERIMENTS,
  __INSTRUMENTOR_PIECES,
  __INSTRUMENTOR_TIME,
  __INSTRUMENTOR_PIECES_SQUARED,
  __INSTRUMENTOR_PRODUCT,
  __INSTRUMENTOR_TIME_SQUARED
};

#if defined(__x86_64__) || defined(__i386__)
enum { __INSTRUMENTOR_EPOCH_OFFSET = (1 << 12) + 4 };
#else
enum { __INSTRUMENTOR_EPOCH_OFFSET = (1 << 16) + 4 };
#endif
extern __attribute__((visibility("hidden")))
uint32_t __instrumentor_pages_as_words[] __asm__("__instrumentor_core_pages");

#if defined(__x86_64__)
#define __INSTRUMENTOR_LAST_ADDRESS (UINTPTR_MAX >> 17)
#else
#define __INSTRUMENTOR_LAST_ADDRESS (UINTPTR_MAX >> (sizeof(void *) == 8 ? 16 : 0))
#endif

struct __instrumentor_shadow {
  void *directories[__INSTRUMENTOR_SHADOW_FAN_OUT];
};

// They are flat if the mask is not 0.
struct __instrumentor_cells {
  struct __instrumentor_shadow *regions;
  char *flat;
  uintptr_t mask;
  size_t size, granule;
};

#define __INSTRUMENTOR_SHADOW_RANGES(name)                                                         \
  __INSTRUMENTOR_ON_HOST void name##_clear(const void *start, size_t size) {                       \
    struct __instrumentor_cells cells = name##_cells_of_();                                        \
    __instrumentor_core_clear_cells(&cells, (uintptr_t)start, size);                               \
  }                                                                                                \
  __INSTRUMENTOR_ON_HOST void name##_copy(const void *to, const void *from, size_t size) {         \
    struct __instrumentor_cells cells = name##_cells_of_();                                        \
    __instrumentor_core_copy_cells(&cells, (uintptr_t)to, (uintptr_t)from, size);                  \
  }

__INSTRUMENTOR_COUNTER void __instrumentor_count_site(const struct instrumentor_site *site,
                                                      int32_t column, uint64_t amount,
                                                      const char *label, int32_t number);
__INSTRUMENTOR_COUNTER void __instrumentor_count_lines(const struct instrumentor_site *site,
                                                       int32_t column);

__INSTRUMENTOR_CORE void __instrumentor_core_count_path(__INSTRUMENTOR_SELF_TYPES, int32_t column,
                                                        uint64_t amount);
__INSTRUMENTOR_CORE size_t __instrumentor_core_call_path(__INSTRUMENTOR_SELF_TYPES,
                                                         const struct instrumentor_site **sites,
                                                         size_t most);
__INSTRUMENTOR_READS_STACK instrumentor_path
__instrumentor_core_path_here(__INSTRUMENTOR_SELF_TYPES, const struct instrumentor_site *site);
__INSTRUMENTOR_CORE void __instrumentor_core_count_at(__INSTRUMENTOR_SELF_TYPES,
                                                      instrumentor_path path, int32_t column,
                                                      uint64_t amount);
__INSTRUMENTOR_CORE uint64_t *__instrumentor_core_counters_at(__INSTRUMENTOR_SELF_TYPES,
                                                              instrumentor_path path);
__INSTRUMENTOR_CORE void __instrumentor_core_observe(__INSTRUMENTOR_SELF_TYPES,
                                                     const struct instrumentor_site *site,
                                                     int32_t column, uint64_t value);
__INSTRUMENTOR_CORE uint64_t *
__instrumentor_core_counters_here(__INSTRUMENTOR_SELF_TYPES, const struct instrumentor_site *site);
__INSTRUMENTOR_CORE void __instrumentor_core_experiment(__INSTRUMENTOR_SELF_TYPES,
                                                        const char *function, const char *file,
                                                        uint32_t line, uint32_t percent,
                                                        uint64_t nanoseconds, uint64_t pieces);
__INSTRUMENTOR_CORE void __instrumentor_core_caution(__INSTRUMENTOR_SELF_TYPES, const char *text);
__INSTRUMENTOR_CORE uint64_t __instrumentor_core_nanoseconds(void);
__INSTRUMENTOR_CORE void __instrumentor_core_sleep(uint64_t nanoseconds);
__INSTRUMENTOR_CORE void *__instrumentor_core_thread_state(__INSTRUMENTOR_SELF_TYPES);
__INSTRUMENTOR_CORE void *__instrumentor_core_row(__INSTRUMENTOR_SELF_TYPES,
                                                  const struct __instrumentor_table *table,
                                                  const uint64_t *keys);
__INSTRUMENTOR_CORE bool __instrumentor_core_object_at(__INSTRUMENTOR_SELF_TYPES,
                                                       const void *address,
                                                       struct instrumentor_object *object);
__INSTRUMENTOR_CORE instrumentor_path __instrumentor_core_callers(__INSTRUMENTOR_SELF_TYPES);
__INSTRUMENTOR_CORE instrumentor_path __instrumentor_core_path_to(
    __INSTRUMENTOR_SELF_TYPES, instrumentor_path callers, const struct instrumentor_site *site);
__INSTRUMENTOR_CORE uint64_t __instrumentor_core_path_hash(__INSTRUMENTOR_SELF_TYPES,
                                                           instrumentor_path path);
__INSTRUMENTOR_CORE void __instrumentor_core_note(__INSTRUMENTOR_SELF_TYPES, instrumentor_path path,
                                                  const char *message);
__INSTRUMENTOR_CORE void __instrumentor_core_clear_cells(const struct __instrumentor_cells *cells,
                                                         uintptr_t start, size_t size);
__INSTRUMENTOR_CORE void __instrumentor_core_copy_cells(const struct __instrumentor_cells *cells,
                                                        uintptr_t to, uintptr_t from, size_t size);
// With no message, it only counts a finding that is known, and is true for one that is not.
__INSTRUMENTOR_READS_STACK bool __instrumentor_core_finding(__INSTRUMENTOR_SELF_TYPES, uint64_t key,
                                                            const struct instrumentor_site *site,
                                                            const char *format,
                                                            const char *message);
__INSTRUMENTOR_CORE void *__instrumentor_core_allocate(size_t size);
__INSTRUMENTOR_CORE void __instrumentor_core_free(void *memory);
__INSTRUMENTOR_CORE uint64_t *__instrumentor_core_map_slot(struct instrumentor_map *map,
                                                           uint64_t key, bool adds);
__INSTRUMENTOR_CORE void __instrumentor_core_map_visit(const struct instrumentor_map *map,
                                                       instrumentor_map_visitor *visit,
                                                       void *context);
// Puts that many zeroed bytes in `*slot`, unless another thread is first.
__INSTRUMENTOR_CORE void *__instrumentor_core_fill_slot(void **slot, size_t size);

__INSTRUMENTOR_ON_HOST void *__instrumentor_thread_state(void) {
  uintptr_t word = __instrumentor_this_thread;
  // This bit says that the word points to the thread's record, which starts with its state.
  if (__builtin_expect((word & 8) != 0, 1))
    return *(void **)word; // NOLINT(performance-no-int-to-ptr)
  return __instrumentor_core_thread_state(__INSTRUMENTOR_SELF);
}

__INSTRUMENTOR_ON_HOST void *__instrumentor_follow(void **table, uint64_t index, size_t size) {
  void **slot = table + index % __INSTRUMENTOR_SHADOW_FAN_OUT;
  void *found = __atomic_load_n(slot, __ATOMIC_RELAXED);
  return __builtin_expect(found != NULL, 1) ? found : __instrumentor_core_fill_slot(slot, size);
}

__INSTRUMENTOR_ON_HOST void *__instrumentor_shadow_region(struct __instrumentor_shadow *shadow,
                                                          uint64_t address, size_t size) {
  uint64_t region = address / INSTRUMENTOR_SHADOW_REGION;
  void *directory = __instrumentor_follow(shadow->directories,
                                          region / __INSTRUMENTOR_SHADOW_FAN_OUT, sizeof *shadow);
  return directory ? __instrumentor_follow((void **)directory, region, size) : directory;
}

__INSTRUMENTOR_ON_HOST bool __instrumentor_is_set(const void *cell, size_t size) {
  uint64_t bits = 0;
  for (size_t at = 0; at < size; at += sizeof bits) {
    uint64_t word = 0;
    __builtin_memcpy(&word, (const char *)cell + at,
                     size - at < sizeof word ? size - at : sizeof word);
    bits |= word;
  }
  return bits;
}

// ---- Counting. It is exact under threads and signal handlers, and works in GPU code.

// Adds `amount` to the site's column.
__INSTRUMENTOR_INLINE void instrumentor_count(const struct instrumentor_site *site, int32_t column,
                                              uint64_t amount) {
  __instrumentor_count_site(site, column, amount, NULL, __INSTRUMENTOR_NO_NUMBER);
}

// The same, in a record of its own for each label. See INSTRUMENTOR_LABEL.
__INSTRUMENTOR_INLINE void instrumentor_count_as(const struct instrumentor_site *site,
                                                 int32_t column, uint64_t amount,
                                                 const char *label) {
  __instrumentor_count_site(site, column, amount, label, __INSTRUMENTOR_NO_NUMBER);
}

// The same, with a label such as "shared (3)". The number is not negative.
__INSTRUMENTOR_INLINE void instrumentor_count_as_numbered(const struct instrumentor_site *site,
                                                          int32_t column, uint64_t amount,
                                                          const char *label, int32_t number) {
  __instrumentor_count_site(site, column, amount, label, number);
}

// In a hook on a function, a basic block or the return of a call: the source lines from there to
// the next call have run once more. A line that has several parts counts as often as the one that
// ran most. `site` must be the hook's own.
__INSTRUMENTOR_INLINE void instrumentor_count_lines(const struct instrumentor_site *site,
                                                    int32_t column) {
  __instrumentor_count_lines(site, column);
}

// In pre_edge, with the hook's own site: this way of the branch was taken once more. It needs
// INSTRUMENTOR_COVERAGE.
__INSTRUMENTOR_INLINE void instrumentor_count_branch(const struct instrumentor_site *site) {
  __instrumentor_count_lines(site, 0);
}

// The tool cannot count this. While the program is rewritten, a warning says so, once for each
// name. It needs the hook's own site, and a name that is a constant, such as `callee_name`.
__INSTRUMENTOR_INLINE void instrumentor_pass_over(const struct instrumentor_site *site,
                                                  const char *name) {
  __instrumentor_count_site(site, __INSTRUMENTOR_NO_COLUMN, 0, name, __INSTRUMENTOR_NO_NUMBER);
}

// What to call a function of a library, from the arguments of a hook on its call. It is the name,
// unless that is `syscall` and the call is known to be of a futex.
__INSTRUMENTOR_INLINE const char *instrumentor_callee_label(const char *callee_name,
                                                            int32_t category) {
  return category == INSTRUMENTOR_CATEGORY_LOCK && callee_name[0] == 's' && callee_name[1] == 'y'
             ? "futex"
             : callee_name;
}

// ---- More to record, on the host.

// For a column that keeps the least or the most. The site is looked up while the program runs.
__INSTRUMENTOR_ON_HOST void instrumentor_observe(const struct instrumentor_site *site,
                                                 int32_t column, uint64_t value) {
  __instrumentor_core_observe(__INSTRUMENTOR_SELF, site, column, value);
}

// With this place faster by that percentage, so many pieces of work would have taken that long.
__INSTRUMENTOR_ON_HOST void instrumentor_experiment(const char *function, const char *file,
                                                    uint32_t line, uint32_t percent,
                                                    uint64_t nanoseconds, uint64_t pieces) {
  __instrumentor_core_experiment(__INSTRUMENTOR_SELF, function, file, line, percent, nanoseconds,
                                 pieces);
}

// A sentence that reports show with the tool's numbers, once, such as what it could not see.
__INSTRUMENTOR_ON_HOST void instrumentor_caution(const char *text) {
  __instrumentor_core_caution(__INSTRUMENTOR_SELF, text);
}

// It changes when the process starts a result of its own, as a forked child does. What a tool
// remembers having recorded holds only for one epoch.
__INSTRUMENTOR_ON_HOST uint32_t instrumentor_epoch(void) {
  return __instrumentor_pages_as_words[__INSTRUMENTOR_EPOCH_OFFSET / sizeof(uint32_t)];
}

// ---- Time. None of this calls the C library, or touches errno.

// On CLOCK_MONOTONIC.
__INSTRUMENTOR_ON_HOST uint64_t instrumentor_nanoseconds(void) {
  return __instrumentor_core_nanoseconds();
}

// With 0, it only lets other threads run first.
__INSTRUMENTOR_ON_HOST void instrumentor_sleep(uint64_t nanoseconds) {
  __instrumentor_core_sleep(nanoseconds);
}

// ---- Paths from the stack. They cost nothing until one is taken, have the line of each call and
// the inlined calls, and pass through code that is not instrumented.

// The path that has led to the site, which is the hook's own or null. In INSTRUMENTOR_ON_SAMPLE,
// with no site, it is the path that the sample has interrupted.
__INSTRUMENTOR_ON_HOST instrumentor_path
instrumentor_path_here(const struct instrumentor_site *site) {
  return __instrumentor_core_path_here(__INSTRUMENTOR_SELF, site);
}

// For a tool that needs a path at nearly every event, but seldom uses one. The first is the path of
// the calls that have led to the running function, as far as they are to instrumented code. It
// costs one load, and makes the kit follow calls. The second adds a site in that function.
__INSTRUMENTOR_ON_HOST instrumentor_path instrumentor_callers(void) {
  uintptr_t word = __instrumentor_this_thread;
  if (__builtin_expect((word & 8) != 0, 1)) // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return *(const instrumentor_path *)(word + __INSTRUMENTOR_CALLERS_OFFSET);
  return __instrumentor_core_callers(__INSTRUMENTOR_SELF);
}

__INSTRUMENTOR_ON_HOST instrumentor_path
instrumentor_path_to(instrumentor_path callers, const struct instrumentor_site *site) {
  return __instrumentor_core_path_to(__INSTRUMENTOR_SELF, callers, site);
}

// Unlike its number, this is the same in each run of the program.
__INSTRUMENTOR_ON_HOST uint64_t instrumentor_path_hash(instrumentor_path path) {
  return __instrumentor_core_path_hash(__INSTRUMENTOR_SELF, path);
}

// Adds `amount` to the path's column, from any thread and at any later time.
__INSTRUMENTOR_ON_HOST void instrumentor_count_at(instrumentor_path path, int32_t column,
                                                  uint64_t amount) {
  __instrumentor_core_count_at(__INSTRUMENTOR_SELF, path, column, amount);
}

// The calling thread's columns of the path, or null if there is no room. Any thread may change them
// later in the same epoch, under the tool's own lock. In a block's callback, that block's path has
// the columns of the thread that got it.
__INSTRUMENTOR_ON_HOST uint64_t *instrumentor_counters_at(instrumentor_path path) {
  return __instrumentor_core_counters_at(__INSTRUMENTOR_SELF, path);
}

// Reports something, with the site and the call path. The first time for a site and format, the
// message is printed and the result is true. Later times are only counted. In GPU code it has
// the work-item in the place of the path, takes up to six values, and is printed at exit.
#if !INSTRUMENTOR_ON_GPU
#define __INSTRUMENTOR_FORMATS(position)                                                           \
  __attribute__((unused, cold, format(printf, position, (position) + 1))) static inline
#define __INSTRUMENTOR_FORMAT(message, format)                                                     \
  char message[__INSTRUMENTOR_LONGEST_MESSAGE];                                                    \
  va_list arguments;                                                                               \
  va_start(arguments, format);                                                                     \
  __builtin_vsnprintf(message, sizeof(message), format, arguments);                                \
  va_end(arguments)

__INSTRUMENTOR_FORMATS(2)
bool instrumentor_finding(const struct instrumentor_site *site, const char *format, ...) {
  if (!__instrumentor_core_finding(__INSTRUMENTOR_SELF, 0, site, format, NULL))
    return false;
  __INSTRUMENTOR_FORMAT(message, format);
  return __instrumentor_core_finding(__INSTRUMENTOR_SELF, 0, site, format, message);
}

// The same, but each key makes a finding of its own.
__INSTRUMENTOR_FORMATS(3)
bool instrumentor_finding_for(uint64_t key, const struct instrumentor_site *site,
                              const char *format, ...) {
  if (!__instrumentor_core_finding(__INSTRUMENTOR_SELF, key, site, format, NULL))
    return false;
  __INSTRUMENTOR_FORMAT(message, format);
  return __instrumentor_core_finding(__INSTRUMENTOR_SELF, key, site, format, message);
}

// Adds to the thread's last new finding. It is shown with the path, which may be 0.
__INSTRUMENTOR_FORMATS(2) void instrumentor_note(instrumentor_path path, const char *format, ...) {
  __INSTRUMENTOR_FORMAT(message, format);
  __instrumentor_core_note(__INSTRUMENTOR_SELF, path, message);
}
#endif

// ---- Objects. A tool that uses this makes the kit keep track of them.

// The global or the local of instrumented code, or the heap block, that holds the address. False,
// with a zeroed object, if there is none.
__INSTRUMENTOR_ON_HOST bool instrumentor_object_at(const void *address,
                                                   struct instrumentor_object *object) {
  return __instrumentor_core_object_at(__INSTRUMENTOR_SELF, address, object);
}

// ---- Calls. A tool that uses any of these makes the kit follow the calls of the program.

// Adds `amount` to the column of the current call path.
__INSTRUMENTOR_ON_HOST void instrumentor_count_path(int32_t column, uint64_t amount) {
  __instrumentor_core_count_path(__INSTRUMENTOR_SELF, column, amount);
}

// The columns of the site's line under the current call path, or null if there is no room. Any
// thread may change them later in the same epoch, under the tool's own lock.
__INSTRUMENTOR_ON_HOST uint64_t *instrumentor_counters_here(const struct instrumentor_site *site) {
  return __instrumentor_core_counters_here(__INSTRUMENTOR_SELF, site);
}

// Fills in the sites of up to `most` open calls, innermost first. Returns how many are open.
__INSTRUMENTOR_ON_HOST size_t instrumentor_call_path(const struct instrumentor_site **sites,
                                                     size_t most) {
  return __instrumentor_core_call_path(__INSTRUMENTOR_SELF, sites, most);
}

// ---- Memory. None of this locks or calls the C library, so it is safe in any hook.

// Zeroed, and aligned to 16 bytes. Null if there is no memory.
__INSTRUMENTOR_ON_HOST void *instrumentor_allocate(size_t size) {
  return __instrumentor_core_allocate(size);
}

__INSTRUMENTOR_ON_HOST void instrumentor_free(void *memory) {
  __instrumentor_core_free(memory);
}

__INSTRUMENTOR_ON_HOST uint64_t instrumentor_map_get(struct instrumentor_map *map, uint64_t key) {
  const uint64_t *slot = __instrumentor_core_map_slot(map, key, false);
  return slot ? __atomic_load_n(slot, __ATOMIC_ACQUIRE) : 0;
}

// Returns the value that it replaces. Putting 0 removes the key.
__INSTRUMENTOR_ON_HOST uint64_t instrumentor_map_put(struct instrumentor_map *map, uint64_t key,
                                                     uint64_t value) {
  uint64_t *slot = __instrumentor_core_map_slot(map, key, value != 0);
  return slot ? __atomic_exchange_n(slot, value, __ATOMIC_ACQ_REL) : 0;
}

// Puts the value unless the key has one, and returns the one that it then has.
__INSTRUMENTOR_ON_HOST uint64_t instrumentor_map_claim(struct instrumentor_map *map, uint64_t key,
                                                       uint64_t value) {
  uint64_t *slot = __instrumentor_core_map_slot(map, key, true), found = 0;
  return slot && __atomic_compare_exchange_n(slot, &found, value, false, __ATOMIC_ACQ_REL,
                                             __ATOMIC_ACQUIRE)
             ? value
             : found;
}

// Returns the value from before.
__INSTRUMENTOR_ON_HOST uint64_t instrumentor_map_add(struct instrumentor_map *map, uint64_t key,
                                                     uint64_t amount) {
  uint64_t *slot = __instrumentor_core_map_slot(map, key, true);
  return slot ? __atomic_fetch_add(slot, amount, __ATOMIC_ACQ_REL) : 0;
}

// Calls `visit` for each key whose value is not 0, in no particular order.
__INSTRUMENTOR_ON_HOST void instrumentor_map_visit(const struct instrumentor_map *map,
                                                   instrumentor_map_visitor *visit, void *context) {
  __instrumentor_core_map_visit(map, visit, context);
}

// ---- For a hook that calls code which may be instrumented itself, such as malloc.

// False if this thread has entered already. If true, instrumentor_guard_leave must follow.
__INSTRUMENTOR_ON_HOST bool instrumentor_guard_enter(void) {
  volatile bool *guard = &__instrumentor_this_guard;
  if (*guard)
    return false;
  *guard = true;
  return true;
}

__INSTRUMENTOR_ON_HOST void instrumentor_guard_leave(void) {
  *(volatile bool *)&__instrumentor_this_guard = false;
}

#ifdef __cplusplus
}
#endif

#endif
