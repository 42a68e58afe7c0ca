// The kit for tools: counters, call paths, findings, and memory that is safe inside a hook. What a
// tool records with it becomes a result that `instrumentor report` reads, however the program ends.
// It compiles as C and as C++. instrumentor-kit(7) explains it with examples.
//
// Names that start with two underscores are the kit's own, and may change.
#ifndef INSTRUMENTOR_TOOL_H
#define INSTRUMENTOR_TOOL_H

#include <instrumentor/device_findings.h>
#include <instrumentor/lanes.h>
#include <instrumentor/runtime.h>

#include <stdarg.h>
#include <stdbool.h>

// ---- Declaring a tool. Each of these stands at file scope, and ends with a semicolon.

// Its name, then its columns. Each column becomes a constant of that name.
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
// That label, for a call through a pointer.
#define INSTRUMENTOR_INDIRECT_CALLEE "(through a pointer)"
// The kit records every call in a timeline. Such a tool has no columns.
#define INSTRUMENTOR_TIMELINE() __INSTRUMENTOR_DECLARE(calls, "timeline")

// A variable that INSTRUMENTOR_<TOOL>_<NAME> sets before the process's callback runs.
#define INSTRUMENTOR_NUMBER_SETTING(name, fallback)                                                \
  __INSTRUMENTOR_SETTING(number, uint64_t, name, fallback)
#define INSTRUMENTOR_FLAG_SETTING(name, fallback) __INSTRUMENTOR_SETTING(flag, bool, name, fallback)
#define INSTRUMENTOR_TEXT_SETTING(name, fallback)                                                  \
  __INSTRUMENTOR_SETTING(text, const char *, name, fallback)

// Defines `Type *name(void)`, which gives the calling thread's own zeroed Type.
#define INSTRUMENTOR_THREAD_STATE(name, Type)                                                      \
  __INSTRUMENTOR_ON_HOST Type *name(void) {                                                        \
    return (Type *)__instrumentor_thread_state();                                                  \
  }                                                                                                \
  __INSTRUMENTOR_DECLARE(thread_state, (uint64_t)sizeof(Type))

// Defines `Cell *name(const void *address)`, which gives the zeroed cell of each `granule` bytes of
// the program's memory. The granule is a power of two, up to INSTRUMENTOR_SHADOW_REGION. Only the
// cells of one such region lie next to each other.
#define INSTRUMENTOR_SHADOW(name, Cell, granule)                                                   \
  __attribute__((unused)) static struct __instrumentor_shadow name##_tables_;                      \
  __INSTRUMENTOR_ON_HOST Cell *name(const void *address) {                                         \
    Cell *cells = (Cell *)__instrumentor_shadow_region(&name##_tables_, (uintptr_t)address,        \
                                                       INSTRUMENTOR_SHADOW_REGION / (granule) *    \
                                                           sizeof(Cell));                          \
    return cells ? cells + (uintptr_t)address % INSTRUMENTOR_SHADOW_REGION / (granule) : cells;    \
  }                                                                                                \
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

// A map from 64-bit keys to 64-bit values, all of which are 0 at first. A zeroed map is empty.
struct instrumentor_map {
  struct instrumentor_map_node *root;
};

// A call path from the stack. It is never 0, and equal paths are equal numbers. It holds in every
// thread for as long as the process lives, and in its forked children.
typedef uint32_t instrumentor_path;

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
// With no message, it only counts a finding that is known, and is true for one that is not.
__INSTRUMENTOR_READS_STACK bool __instrumentor_core_finding(__INSTRUMENTOR_SELF_TYPES,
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

// Adds `amount` to the path's column, from any thread and at any later time.
__INSTRUMENTOR_ON_HOST void instrumentor_count_at(instrumentor_path path, int32_t column,
                                                  uint64_t amount) {
  __instrumentor_core_count_at(__INSTRUMENTOR_SELF, path, column, amount);
}

// The calling thread's columns of the path, or null if there is no room. Any thread may change them
// later in the same epoch, under the tool's own lock.
__INSTRUMENTOR_ON_HOST uint64_t *instrumentor_counters_at(instrumentor_path path) {
  return __instrumentor_core_counters_at(__INSTRUMENTOR_SELF, path);
}

// Reports something, with the site and the call path. The first time for a site and format, the
// message is printed and the result is true. Later times are only counted. In GPU code it has
// the work-item in the place of the path, takes up to six values, and is printed at exit.
#if !INSTRUMENTOR_ON_GPU
__attribute__((unused, cold, format(printf, 2, 3))) static inline bool
instrumentor_finding(const struct instrumentor_site *site, const char *format, ...) {
  if (!__instrumentor_core_finding(__INSTRUMENTOR_SELF, site, format, NULL))
    return false;
  char message[256];
  va_list arguments;
  va_start(arguments, format);
  __builtin_vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  return __instrumentor_core_finding(__INSTRUMENTOR_SELF, site, format, message);
}
#endif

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
