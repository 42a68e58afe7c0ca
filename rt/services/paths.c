#include "services/paths.h"

Unwinder paths_unwinder(Thread *thread, Process *process, Registers registers) {
  StackBounds *bounds = &thread_services(thread)->stack_bounds;
  if (!bounds->high)
    *bounds = stack_bounds_start();
  return (Unwinder){process, {.stack = bounds}, .registers = registers};
}

Stack *paths_take_stack(Thread *thread, Process *process) {
  Stack *stack = __atomic_exchange_n(&thread_services(thread)->spare_stack, NULL, __ATOMIC_RELAXED);
  return stack ? stack : heap_allocate(&process->heap, sizeof *stack);
}

void paths_return_stack(Thread *thread, Process *process, Stack *stack) {
  heap_free(&process->heap,
            __atomic_exchange_n(&thread_services(thread)->spare_stack, stack, __ATOMIC_RELAXED));
}

static bool is_hooks_site(const Step *step) {
  return step && step->site && !site_is_label(step->site);
}

// Two calls of the kit in one hook are one path, so a step before a site is known by its function
// and that site. A step needs its address once a site may have been inlined into a function more
// than once.
static uint64_t hash_step(const Process *process, uint64_t hash, const Step *step,
                          const Step *next) {
  if (step->site)
    return hash_word(hash_word(hash, (uintptr_t)step->site), step->address);
  bool holds_site = is_hooks_site(next) && !process->has_early_code;
  uint64_t offset = holds_site ? step->function : step->address;
  if (holds_site)
    hash = hash_word(hash, next->address);
  return hash_word(hash, step->mapping->hash + 4 * offset + 2 * (uint64_t)holds_site +
                             step->is_same_frame);
}

static const Path *find(Process *process, uint64_t hash) {
  return map_pointer(map_find(&process->services->paths, hash));
}

// A path is published by its number first: a thread that finds it by hash may look that up at once.
static const Path *find_or_add(Process *process, Path model) {
  Services *services = process->services;
  uint64_t *slot = map_slot(&services->paths, model.hash, &process->heap), none = 0;
  Path *path = slot && !map_pointer(slot) ? heap_allocate(&process->heap, sizeof *path) : NULL;
  if (!path)
    return map_pointer(slot);
  *path = model;
  path->number = __atomic_add_fetch(&services->path_count, 1, __ATOMIC_RELAXED) + PATH_OF_NOWHERE;
  uint64_t *numbered = map_slot(&services->paths_by_number, path->number, &process->heap);
  if (!numbered)
    return NULL;
  __atomic_store_n(numbered, (uintptr_t)path, __ATOMIC_RELEASE);
  __atomic_compare_exchange_n(slot, &none, (uintptr_t)path, false, __ATOMIC_ACQ_REL,
                              __ATOMIC_ACQUIRE);
  return map_pointer(slot);
}

const Path *path_extend(Process *process, const Path *caller, Step step) {
  return step.site || step.mapping
             ? find_or_add(process, (Path){caller, step,
                                           .hash = hash_step(process, caller ? caller->hash : 0,
                                                             &step, NULL)})
             : caller;
}

static const Step *step_after(const Stack *stack, size_t position) {
  return position + 1 < stack->count ? &stack->steps[position + 1] : NULL;
}

static const Path *find_stack(Process *process, const Stack *stack) {
  uint64_t hash = 0;
  for (size_t i = 0; i < stack->count; i++)
    hash = hash_step(process, hash, &stack->steps[i], step_after(stack, i));
  return find(process, hash);
}

static const Path *add_stack(Process *process, const Stack *stack) {
  const Path *path = NULL;
  for (size_t i = 0; i < stack->count && (path || !i); i++)
    path = find_or_add(process, (Path){path, stack->steps[i],
                                       .hash = hash_step(process, path ? path->hash : 0,
                                                         &stack->steps[i], step_after(stack, i)),
                                       .holds_site = is_hooks_site(step_after(stack, i))});
  return path;
}

// The outermost and the innermost steps still say whose the time is, and make only few paths.
static void drop_middle(Process *process, Stack *stack) {
  enum { OUTER = 4 };
  size_t inner = stack->count && stack->steps[stack->count - 1].site ? 2 : 1;
  if (stack->count <= OUTER + inner + 1)
    return;
  for (size_t i = 0; i < inner; i++)
    stack->steps[OUTER + i] = stack->steps[stack->count - inner + i];
  stack->count = OUTER + inner;
  stack->steps[OUTER].is_same_frame = false;
  stack_insert(stack, OUTER, stack_label(process, RESULT_FOLDED, INSTRUMENTOR_CATEGORY_NONE));
}

static uint64_t most_paths(const Process *process) {
  return (process_setting(process, SETTING_BUFFER_SIZE_KB) << 10) / sizeof(Path);
}

bool paths_are_full(const Process *process) {
  return __atomic_load_n(&process->services->path_count, __ATOMIC_RELAXED) >= most_paths(process);
}

Step path_step_of_site(const ToolThread *thread, const struct instrumentor_site *site) {
  return (Step){.site = label_copy_site(thread->track.process, thread->track.generation, site),
                .address = (uint32_t)site->id};
}

// Recursion is what makes paths many. Without it, each function still has all its inclusive time.
const Path *path_of_stack(Process *process, Stack *stack) {
  const Path *path = find_stack(process, stack);
  if (LIKELY(path))
    return path;
  uint64_t most = most_paths(process),
           count = __atomic_load_n(&process->services->path_count, __ATOMIC_RELAXED);
  size_t length = stack->count;
  if (count >= most / 2)
    stack_drop_repeats(stack);
  if (count >= most && !find_stack(process, stack))
    drop_middle(process, stack);
  path = add_stack(process, stack);
  if (path && stack->count != length)
    __atomic_store_n(&((Path *)path)->is_folded, true, __ATOMIC_RELAXED);
  return path;
}

const Path *path_by_number(Process *process, uint32_t number) {
  if (number == PATH_OF_NOWHERE)
    return path_extend(process, NULL,
                       stack_label(process, RESULT_UNKNOWN_CALLERS, INSTRUMENTOR_CATEGORY_NONE));
  return map_pointer(map_find(&process->services->paths_by_number, number));
}

bool path_track_is_open(Track *track) {
  const StoreHeader *header = track->header;
  if (track->generation != track->process->recording->generation)
    return false;
  Lock lock;
  // The frames of a tool that has them see to its windows.
  if (shape_has(track->shape, SAMPLES_STACK) && track->record->window != header->window &&
      track_lock(track, &lock)) {
    track_follow_window(track);
    process_unlock(&lock);
  }
  return !shape_has(track->shape, MEASURES_TIME) || !header->is_dormant;
}

// A cached row has the low bits of the track's edition above its address.
enum { EDITION_SHIFT = 48 };

static StoreRow *cached_row(Map *rows, const Track *track, const Path *path) {
  const uint64_t *slot = map_find(rows, path->number);
  uint64_t value = slot ? __atomic_load_n(slot, __ATOMIC_ACQUIRE) : 0;
  if (value >> EDITION_SHIFT != track->edition)
    return NULL;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return (StoreRow *)(uintptr_t)(value % (UINT64_C(1) << EDITION_SHIFT));
}

static StoreRow *add_row(Map *rows, Track *track, StoreRow *caller, const Path *path) {
  Process *process = track->process;
  const Step *step = &path->step;
  Lock lock;
  Ref place = step->site ? place_of(process, track->generation, step->site).ref : 0;
  if (step->mapping && track_lock(track, &lock)) {
    place = mapping_place(process, step->mapping, step->address,
                          step->is_same_frame ? PLACE_OF_SAME_FRAME : PLACE_OF_CODE);
    process_unlock(&lock);
  }
  StoreRow *row = place ? track_callee(track, caller, place) : NULL;
  uint64_t *slot = row ? map_slot(rows, path->number, &process->heap) : NULL;
  if (!slot)
    return NULL;
  __atomic_store_n(slot, (uint64_t)track->edition << EDITION_SHIFT | (uintptr_t)row,
                   __ATOMIC_RELEASE);
  return row;
}

// With no recursion, since a signal's stack may be small.
StoreRow *path_row(Map *rows, Track *track, const Path *path) {
  if (UNLIKELY(path->is_folded))
    track->record->has_folded_paths = true;
  StoreRow *row = cached_row(rows, track, path);
  for (const Path *missing = NULL; UNLIKELY(!row) || (missing && missing != path);) {
    StoreRow *caller = NULL;
    for (missing = path; missing->caller && !(caller = cached_row(rows, track, missing->caller));)
      missing = missing->caller;
    if (!(row = add_row(rows, track, caller ? caller : track->root, missing)))
      return NULL;
  }
  return row;
}
