#include "services/regions.h"

#include "core/text.h"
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

// How many of the stack's frames a region lies under, and how many that were when it began.
typedef struct {
  size_t now, then;
} Depth;

static bool is_cut(const Step *step) {
  return step->site && text_equals(step->site->function, RESULT_RECURSION);
}

// Two deep stacks are cut at different frames. From there on, one may lack frames of the other.
static Depth count_common_frames(const Stack *now, size_t most, const Stack *then) {
  Depth common = {0}, next = {0};
  bool has_cut = false;
  while (next.now < most && next.then < then->count) {
    const Step *own = &now->steps[next.now], *other = &then->steps[next.then];
    has_cut |= is_cut(own) || is_cut(other);
    if (!is_cut(own) && steps_are_one_frame(own, other))
      common = next = (Depth){next.now + 1, next.then + 1};
    else if (is_cut(own) || (has_cut && !is_cut(other) && own->cfa > other->cfa))
      next.now++;
    else if (is_cut(other) || (has_cut && own->cfa < other->cfa))
      next.then++;
    else
      break;
  }
  return common;
}

// Among the stack's `most` outer frames.
static Depth depth_of(const Region *region, const Stack *stack, size_t most) {
  if (!region->sp)
    return region->stack ? count_common_frames(stack, most, region->stack) : (Depth){0};
  size_t count = 0;
  while (count < most && (!stack->steps[count].cfa || stack->steps[count].cfa > region->sp) &&
         (!stack->steps[count].site || is_cut(&stack->steps[count])))
    count++;
  return (Depth){count, count};
}

// The frame that a region began in stands before it as it was then, and after it as it is now.
static void insert_region(Stack *stack, const Region *region, Depth depth) {
  size_t position = depth.now;
  Step *frame = position ? &stack->steps[position - 1] : NULL;
  if (stack->count + 2 > MOST_STEPS)
    return;
  if (frame && frame->mapping && !region->sp) {
    Step now = *frame;
    now.is_same_frame = true;
    frame->address = region->stack->steps[depth.then - 1].address;
    stack_insert(stack, position, now);
  }
  stack_insert(stack, position, (Step){.site = region->label});
}

static void insert_open_regions(const Regions *regions, Stack *stack) {
  Depth depths[MOST_OPEN];
  size_t count = regions->count % (MOST_OPEN + 1);
  for (size_t i = 0; i < count; i++) {
    depths[i] = depth_of(&regions->open[i], stack, stack->count);
    // An inner region cannot lie under fewer frames than one that encloses it.
    for (size_t outer = 0; outer < i; outer++)
      if (depths[outer].now > depths[i].now)
        depths[outer] = depth_of(&regions->open[outer], stack, depths[i].now);
  }
  while (count--)
    insert_region(stack, &regions->open[count], depths[count]);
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
