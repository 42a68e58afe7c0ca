#include "services/regions.h"

enum { MOST_OPEN = 24 };

typedef struct {
  const struct instrumentor_site *label;
  // The stack as it began; or else, if this is not 0, the stack pointer.
  Stack *stack;
  uintptr_t sp;
} Region;

// The stacks are never freed, so another thread can read them at any time.
struct Regions {
  Region open[MOST_OPEN];
  size_t count;
  // It is odd during a change.
  uint32_t version;
  const Path *team_start;
  bool is_idle;
};

static Regions *regions_of(const Thread *thread) {
  return __atomic_load_n(&thread_services(thread)->regions, __ATOMIC_ACQUIRE);
}

static Regions *own_regions(Thread *thread, Process *process) {
  if (!regions_of(thread))
    __atomic_store_n(&thread_services(thread)->regions,
                     heap_allocate(&process->heap, sizeof(Regions)), __ATOMIC_RELEASE);
  return regions_of(thread);
}

static void count_change(Regions *regions) {
  __atomic_thread_fence(__ATOMIC_RELEASE);
  __atomic_store_n(&regions->version, regions->version + 1, __ATOMIC_RELAXED);
  __atomic_thread_fence(__ATOMIC_RELEASE);
}

static Region *next_region(Thread *thread, Process *process) {
  Regions *regions = own_regions(thread, process);
  return regions && regions->count < MOST_OPEN ? &regions->open[regions->count] : NULL;
}

static void open_region(Regions *regions, const struct instrumentor_site *label, uintptr_t sp) {
  count_change(regions);
  regions->open[regions->count].label = label;
  regions->open[regions->count++].sp = sp;
  count_change(regions);
}

__attribute__((noinline)) bool regions_begin(Thread *thread, Process *process,
                                             const struct instrumentor_site *label) {
  Region *region = next_region(thread, process);
  if (!region ||
      (!region->stack && !(region->stack = heap_allocate(&process->heap, sizeof(Stack)))))
    return false;
  Unwinder unwinder = paths_unwinder(thread, process, registers_here());
  stack_read(region->stack, &unwinder, &(Range){0});
  open_region(regions_of(thread), label, 0);
  return true;
}

bool regions_begin_wait(Thread *thread, Process *process, const struct instrumentor_site *label) {
  if (!next_region(thread, process))
    return false;
  open_region(regions_of(thread), label, (uintptr_t)__builtin_frame_address(0));
  return true;
}

bool regions_end(Thread *thread, const struct instrumentor_site *label, int32_t category) {
  Regions *regions = regions_of(thread);
  size_t end = regions ? regions->count : 0;
  while (end && (label ? regions->open[end - 1].label != label
                       : site_category(regions->open[end - 1].label) != category))
    end--;
  if (!end)
    return false;
  count_change(regions);
  Region ended = regions->open[end - 1];
  for (; end < regions->count; end++)
    regions->open[end - 1] = regions->open[end];
  regions->open[--regions->count] = ended;
  count_change(regions);
  return true;
}

bool *regions_join_team(Thread *thread, Process *process, const Path *start) {
  Regions *regions = own_regions(thread, process);
  if (!regions)
    return NULL;
  count_change(regions);
  regions->count = 0;
  regions->team_start = start;
  regions->is_idle = !start;
  count_change(regions);
  return &regions->is_idle;
}

void regions_clear(Thread *thread) {
  Regions *regions = regions_of(thread);
  if (!regions)
    return;
  regions->count = 0;
  regions->team_start = NULL;
  regions->is_idle = false;
}

bool regions_are_idle(const Thread *thread) {
  return regions_of(thread) && __atomic_load_n(&regions_of(thread)->is_idle, __ATOMIC_RELAXED);
}

// How many of the stack's frames the region lies under.
static size_t count_outer_frames(const Region *region, const Stack *stack) {
  size_t count = 0;
  if (region->sp)
    while (count < stack->count &&
           (!stack->steps[count].cfa || stack->steps[count].cfa > region->sp) &&
           stack->steps[count].site == NULL)
      count++;
  else
    while (region->stack && count < stack->count && count < region->stack->count &&
           steps_are_one_frame(&stack->steps[count], &region->stack->steps[count]))
      count++;
  return count;
}

// The frame that a region began in stands before it as it was then, and after it as it is now.
static void insert_region(Stack *stack, const Region *region, size_t position) {
  Step *frame = position ? &stack->steps[position - 1] : NULL;
  if (stack->count + 2 > MOST_STEPS)
    return;
  if (frame && frame->mapping && !region->sp) {
    Step now = *frame;
    now.is_same_frame = true;
    frame->address = region->stack->steps[position - 1].address;
    stack_insert(stack, position, now);
  }
  stack_insert(stack, position, (Step){.site = region->label});
}

static void insert_open_regions(const Regions *regions, Stack *stack) {
  size_t positions[MOST_OPEN], count = regions->count % (MOST_OPEN + 1);
  for (size_t i = 0; i < count; i++) {
    positions[i] = count_outer_frames(&regions->open[i], stack);
    // An inner region cannot lie under fewer frames than one that encloses it.
    for (size_t outer = 0; outer < i; outer++)
      positions[outer] = positions[outer] < positions[i] ? positions[outer] : positions[i];
  }
  while (count--)
    insert_region(stack, &regions->open[count], positions[count]);
}

static bool is_unchanged(const Regions *regions, uint32_t version) {
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  return __atomic_load_n(&regions->version, __ATOMIC_RELAXED) == version;
}

bool regions_insert(const Thread *thread, Process *process, Stack *stack) {
  const Regions *regions = regions_of(thread);
  if (!regions)
    return true;
  uint32_t version = __atomic_load_n(&regions->version, __ATOMIC_ACQUIRE);
  // A signal's handler may have interrupted the change, which is then our own code's time.
  if (version % 2)
    return true;
  if (regions_are_idle(thread)) {
    stack->count = 0;
    stack_insert(stack, 0, stack_label(process, "omp idle", INSTRUMENTOR_CATEGORY_OPENMP));
    return true;
  }
  insert_open_regions(regions, stack);
  size_t length = 0;
  const Path *start = regions->team_start;
  for (const Path *path = start; path; path = path->caller)
    length++;
  for (const Path *path = stack->count + length < MOST_STEPS ? start : NULL; path;
       path = path->caller)
    stack_insert(stack, 0, path->step);
  return is_unchanged(regions, version);
}

// The innermost region's path, from the stacks that the regions began with.
static void read_regions_alone(const Thread *thread, Process *process, Stack *stack) {
  const Regions *regions = regions_of(thread);
  size_t end = regions->count % (MOST_OPEN + 1);
  while (end && regions->open[end - 1].sp)
    end--;
  const Stack *start = end ? regions->open[end - 1].stack : NULL;
  for (stack->count = 0; start && stack->count < start->count; stack->count++)
    stack->steps[stack->count] = start->steps[stack->count];
  regions_insert(thread, process, stack);
}

static const Region *innermost_region(const Thread *thread) {
  const Regions *regions = regions_of(thread);
  size_t count = regions ? __atomic_load_n(&regions->count, __ATOMIC_RELAXED) : 0;
  return count ? &regions->open[count - 1] : NULL;
}

const Path *regions_innermost_path(Thread *thread, Process *process) {
  const Region *region = innermost_region(thread);
  Stack *stack = region && !region->sp ? paths_take_stack(thread, process) : NULL;
  if (!stack)
    return NULL;
  read_regions_alone(thread, process, stack);
  stack->count -= stack->count && stack->steps[stack->count - 1].is_same_frame;
  const Path *path = path_of_stack(process, stack);
  paths_return_stack(thread, process, stack);
  return path;
}

const Path *regions_wait_path(const Thread *thread, Process *process, Stack *room) {
  const Regions *regions = regions_of(thread);
  uint32_t version = regions ? __atomic_load_n(&regions->version, __ATOMIC_ACQUIRE) : 0;
  const Region *region = innermost_region(thread);
  if (!region || !region->sp || version % 2)
    return NULL;
  read_regions_alone(thread, process, room);
  while (room->count && room->steps[room->count - 1].mapping)
    room->count--;
  return room->count && is_unchanged(regions, version) ? path_of_stack(process, room) : NULL;
}
