#include "services/ordering.h"

#include "core/bind.h"
#include "core/text.h"

void ordering_tell(const KitTool *kit, ToolThread *thread, KitCallback which, uintptr_t object,
                   enum instrumentor_synchronisation kind) {
  if (!thread || !kit->callbacks[which] || tool_services(thread)->ordering.is_telling)
    return;
  tool_services(thread)->ordering.is_telling = true;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  ((KitOrderFunction *)kit->callbacks[which])((const void *)object, kind);
  tool_services(thread)->ordering.is_telling = false;
}

// After a fence that releases, a relaxed store does too.
void __instrumentor_core_before_atomic(const KitTool *tool, uintptr_t *word, const void *address,
                                       int32_t ordering) {
  ToolThread *thread = bound_tool(tool, word);
  Ordering *own = thread ? &tool_services(thread)->ordering : NULL;
  bool releases = ordering >= INSTRUMENTOR_ORDERING_RELEASE;
  if (own && !address)
    own->has_passed_release_fence |= releases;
  else if (own && (releases || own->has_passed_release_fence))
    ordering_tell(tool, thread, ON_RELEASE, (uintptr_t)address, INSTRUMENTOR_BY_ATOMIC);
}

enum { MOST_ATOMICS = sizeof((Ordering *)0)->atomics / sizeof(void *) };

static void remember_atomic(Ordering *own, const void *address) {
  for (unsigned i = 0; i < own->atomic_count && i < MOST_ATOMICS; i++)
    if (own->atomics[i] == address)
      return;
  own->atomics[own->atomic_count++ % MOST_ATOMICS] = address;
}

// A fence acquires from the atomics that were read with no order of their own.
void __instrumentor_core_after_atomic(const KitTool *tool, uintptr_t *word, const void *address,
                                      int32_t ordering) {
  ToolThread *thread = bound_tool(tool, word);
  if (!thread)
    return;
  Ordering *own = &tool_services(thread)->ordering;
  bool acquires =
      ordering >= INSTRUMENTOR_ORDERING_ACQUIRE && ordering != INSTRUMENTOR_ORDERING_RELEASE;
  if (address && acquires) {
    ordering_tell(tool, thread, ON_ACQUIRE, (uintptr_t)address, INSTRUMENTOR_BY_ATOMIC);
  } else if (address) {
    remember_atomic(own, address);
  } else if (acquires) {
    for (unsigned i = 0; i < own->atomic_count && i < MOST_ATOMICS; i++)
      ordering_tell(tool, thread, ON_ACQUIRE, (uintptr_t)own->atomics[i], INSTRUMENTOR_BY_ATOMIC);
    own->atomic_count = 0;
  }
}

// ---- OpenMP. Its library has no objects to show for these, so all teams share ours.

typedef enum {
  FORK,
  JOIN,
  EVEN_BARRIER,
  ODD_BARRIER,
  REDUCTION,
  ORDERED,
  TASKS_DONE,
  OBJECT_COUNT
} Shared;
// Sets of those, and of others that a call names.
enum {
  AT_FORK = 1 << FORK,
  AT_JOIN = 1 << JOIN,
  AT_REDUCTION = 1 << REDUCTION,
  AT_ORDERED = 1 << ORDERED,
  AT_TASKS = 1 << TASKS_DONE,
  AT_BARRIER = 1 << OBJECT_COUNT,
  AT_FIRST_ARGUMENT = AT_BARRIER << 1,
  AT_SECOND_ARGUMENT = AT_BARRIER << 2,
  AT_THIRD_ARGUMENT = AT_BARRIER << 3,
  AT_RESULT = AT_BARRIER << 4,
  IS_LOCK = AT_BARRIER << 5,
  NEEDS_SUCCESS = AT_BARRIER << 6,
  HAS_DEPENDENCES = AT_BARRIER << 7,
  IS_GUARD = AT_BARRIER << 8
};

// The first row whose start a name has counts.
static const struct {
  char start[28];
  uint16_t before, after;
} calls[] = {
    {"__kmpc_fork_", AT_FORK, AT_JOIN | AT_TASKS},
    {"__kmpc_barrier", AT_BARRIER, AT_BARRIER | AT_TASKS},
    {"__kmpc_cancel_barrier", AT_BARRIER, AT_BARRIER | AT_TASKS},
    {"__kmpc_copyprivate", AT_REDUCTION, AT_REDUCTION},
    {"__kmpc_reduce", AT_REDUCTION, AT_REDUCTION},
    {"__kmpc_end_reduce", AT_REDUCTION, AT_REDUCTION},
    {"__kmpc_critical", 0, AT_THIRD_ARGUMENT | IS_LOCK},
    {"__kmpc_end_critical", AT_THIRD_ARGUMENT | IS_LOCK, 0},
    {"__kmpc_ordered", 0, AT_ORDERED},
    {"__kmpc_end_ordered", AT_ORDERED, 0},
    {"__kmpc_doacross_wait", 0, AT_ORDERED},
    {"__kmpc_doacross_post", AT_ORDERED, 0},
    // The library reuses the memory of tasks that have ended, so the new one follows its last user.
    {"__kmpc_omp_task_alloc", 0, AT_RESULT},
    {"__kmpc_omp_task_with_deps", AT_THIRD_ARGUMENT | HAS_DEPENDENCES, 0},
    {"__kmpc_omp_taskwait", 0, AT_TASKS},
    {"__kmpc_omp_wait_deps", 0, AT_TASKS},
    {"__kmpc_end_taskgroup", 0, AT_TASKS},
    {"__kmpc_taskloop", AT_FORK | AT_THIRD_ARGUMENT, AT_TASKS},
    {"__kmpc_omp_taskyield", 0, 0},
    {"__kmpc_omp_task", AT_THIRD_ARGUMENT, 0},
    {"omp_set_lock", 0, AT_FIRST_ARGUMENT | IS_LOCK},
    {"omp_set_nest_lock", 0, AT_FIRST_ARGUMENT | IS_LOCK},
    {"omp_test_", 0, AT_FIRST_ARGUMENT | IS_LOCK | NEEDS_SUCCESS},
    {"omp_unset_", AT_FIRST_ARGUMENT | IS_LOCK, 0},
    // Not OpenMP's, but also of a library that may be part of the executable.
    {"__cxa_guard_acquire", 0, AT_FIRST_ARGUMENT | IS_GUARD},
    {"__cxa_guard_release", AT_FIRST_ARGUMENT | IS_GUARD, 0},
};

// A thread may reach the next barrier before another has left the last, so two objects take turns.
static void tell_of_each(const KitTool *tool, ToolThread *thread, KitCallback which, unsigned set,
                         const uintptr_t *arguments, uintptr_t result) {
  Ordering *own = &tool_services(thread)->ordering;
  if (set & AT_BARRIER)
    set |= 1U << (EVEN_BARRIER + own->barrier_parities % 2);
  own->barrier_parities ^= set & AT_BARRIER && which == ON_ACQUIRE;
  for (Shared shared = 0; shared < OBJECT_COUNT; shared++)
    if (set >> shared & 1)
      ordering_tell(tool, thread, which,
                    (uintptr_t)&thread->track.process->services->openmp_objects[shared],
                    INSTRUMENTOR_BY_SIGNAL);
  for (unsigned bit = AT_FIRST_ARGUMENT, i = 0; bit <= AT_RESULT; bit <<= 1, i++)
    if (set & bit && (bit == AT_RESULT ? result : arguments[i]))
      ordering_tell(tool, thread, which, bit == AT_RESULT ? result : arguments[i],
                    set & IS_LOCK ? INSTRUMENTOR_BY_LOCK : INSTRUMENTOR_BY_SIGNAL);
}

void __instrumentor_core_order_call(const KitTool *tool, uintptr_t *word, const char *name,
                                    bool is_after, const uintptr_t *arguments, uintptr_t result) {
  ToolThread *thread = bound_tool(tool, word);
  size_t row = 0;
  while (row < sizeof calls / sizeof *calls && !text_after(name, calls[row].start))
    row++;
  if (!thread || row == sizeof calls / sizeof *calls)
    return;
  Process *process = thread->track.process;
  unsigned set = is_after ? calls[row].after : calls[row].before;
  if (set & IS_GUARD && process->services->intercepts_guards)
    return;
  process->services->has_task_dependences |= (set & HAS_DEPENDENCES) != 0;
  if (set & AT_RESULT)
    map_slot(&process->services->tasks, result, &process->heap);
  if (result || !(set & NEEDS_SUCCESS))
    tell_of_each(tool, thread, is_after ? ON_ACQUIRE : ON_RELEASE, set, arguments, result);
}

// Only the dotted names count: a region's name has that of its function, such as
// omp_reduction_test.
static bool is_reducer(const char *name) {
  return text_has(name, "omp.reduction") || text_has(name, "omp.copyprivate");
}

// Flang names its tasks as it does its regions. A task with dependences is taken to follow all that
// have ended.
void __instrumentor_core_order_outlined(const KitTool *tool, uintptr_t *word, const char *name,
                                        bool is_after, const uintptr_t *arguments) {
  ToolThread *thread = bound_tool(tool, word);
  if (!thread)
    return;
  const Services *services = thread->track.process->services;
  unsigned set;
  if (text_has(name, "omp_task_dup")) {
    set = AT_FIRST_ARGUMENT;
  } else if (text_has(name, "omp_task_entry") || map_find(&services->tasks, arguments[1])) {
    set = AT_SECOND_ARGUMENT | (is_after || services->has_task_dependences ? AT_TASKS : 0) |
          (is_after ? 0 : AT_FORK);
  } else if (text_has(name, ".red_")) {
    set = AT_REDUCTION | (is_after ? 0 : AT_TASKS);
  } else if (is_reducer(name)) {
    set = AT_REDUCTION;
  } else {
    set = is_after ? AT_JOIN : AT_FORK;
    uint64_t *parities = &tool_services(thread)->ordering.barrier_parities;
    *parities = is_after ? *parities >> 1 : *parities << 1;
  }
  tell_of_each(tool, thread, is_after ? ON_RELEASE : ON_ACQUIRE, set, arguments, 0);
}
