#include "services/announced.h"

#include "core/bind.h"
#include "core/entry.h"
#include "services/labels.h"
#include "services/regions.h"
#include "services/stack_repair.h"

void announce(int32_t category, FramesVisitor *visit, void *context) {
  const KitPages *pages = own_pages();
  if (!(pages->categories >> category & 1) || kit_header(pages)->is_dormant || pages->has_ended)
    return;
  for (const ToolUse *use = pages->copy->tools; use; use = use->next) {
    const ToolShape *shape = use->kit->shape;
    bool times_frames = shape_has(shape, MEASURES_TIME) && shape_has(shape, USES_FRAMES);
    ToolThread *thread = times_frames ? bind_without_word(use->kit) : NULL;
    if (thread && frames_begin_hook(frames_of(thread))) {
      visit(frames_of(thread), context);
      frames_end_hook(frames_of(thread));
    }
  }
}

ToolThread *announce_to_stacks(int32_t category) {
  const KitPages *pages = own_pages();
  if (!(pages->categories >> category & 1) || pages->has_ended || !pages->copy ||
      !pages->copy->process->is_enabled)
    return NULL;
  const ToolUse *use = pages->copy->tools;
  while (use && !shape_has(use->kit->shape, SAMPLES_STACK))
    use = use->next;
  return use ? bind_without_word(use->kit) : NULL;
}

static bool is_recording(ToolThread *thread) {
  if (!shape_has(thread->track.shape, USES_FRAMES))
    return path_track_is_open(&thread->track);
  const Frame *top = frames_of(thread)->top;
  return top->is_on_timeline || top->state == FRAME_RECORDED;
}

void announce_to_tools(int32_t category, void (*visit)(ToolThread *thread, void *context),
                       void *context) {
  const KitPages *pages = own_pages();
  if (!(pages->categories >> category & 1) || kit_header(pages)->is_dormant || pages->has_ended ||
      !pages->copy || !pages->copy->process->is_enabled)
    return;
  for (const ToolUse *use = pages->copy->tools; use; use = use->next) {
    ToolThread *thread =
        shape_has(use->kit->shape, MEASURES_TIME) ? bind_without_word(use->kit) : NULL;
    if (thread && is_recording(thread))
      visit(thread, context);
  }
}

typedef struct {
  const char *name;
  int32_t category;
} Region;

static void warn_of_region(Process *process, const Region *region, const char *problem) {
  Lock lock;
  if (process->services->has_warned_of_region || !process_lock(process, &lock))
    return;
  process->services->has_warned_of_region = true;
  log_message(&process->log, LOG_WARN, "the region '%s' %s", region->name, problem);
  process_unlock(&lock);
}

#define TOO_MANY "is left out, since too many have not ended"
#define NOT_BEGUN "ends, but this thread has not begun it"

static void begin_region(Frames *frames, void *context) {
  enum { MOST_OPEN_REGIONS = 200 };
  const Region *region = context;
  const Label *label = label_find(frames->track->process, region->name, region->category);
  if (frames->top->open_regions == MOST_OPEN_REGIONS)
    warn_of_region(frames->track->process, region, TOO_MANY);
  else if (label)
    frames_enter(frames, &label->site, 0, frames->top->stack_frame);
}

static void end_region(Frames *frames, void *context) {
  const Region *region = context;
  Process *process = frames->track->process;
  const Label *label = region->name ? label_find(process, region->name, region->category) : NULL;
  if (!repair_end_region(frames, label ? &label->site : NULL, region->category) && label &&
      !frames->track->header->awaits_attach)
    warn_of_region(process, region, NOT_BEGUN);
}

static void begin_for_stacks(const Region *region,
                             bool (*begin_on_stack)(Thread *, Process *,
                                                    const struct instrumentor_site *)) {
  const ToolThread *bound = announce_to_stacks(region->category);
  Process *process = bound ? bound->track.process : NULL;
  const Label *label = bound ? label_find(process, region->name, region->category) : NULL;
  if (label && !begin_on_stack(bound->thread, process, &label->site))
    warn_of_region(process, region, TOO_MANY);
}

void __instrumentor_core_begin_region(const char *name, int32_t category) {
  Region region = {name ? name : "", category};
  announce(category, begin_region, &region);
  begin_for_stacks(&region, regions_begin);
}

void announce_wait_to_stacks(const char *name) {
  begin_for_stacks(&(Region){name, INSTRUMENTOR_CATEGORY_OPENMP}, regions_begin_wait);
}

void announce_wait(const char *name) {
  announce(INSTRUMENTOR_CATEGORY_OPENMP, begin_region,
           &(Region){name, INSTRUMENTOR_CATEGORY_OPENMP});
  announce_wait_to_stacks(name);
}

void __instrumentor_core_end_region(const char *name, int32_t category) {
  Region region = {name, category};
  announce(category, end_region, &region);
  const ToolThread *bound = announce_to_stacks(category);
  Process *process = bound ? bound->track.process : NULL;
  const Label *label = bound && name ? label_find(process, name, category) : NULL;
  if (bound && !regions_end(bound->thread, label ? &label->site : NULL, category) && label)
    warn_of_region(process, &region, NOT_BEGUN);
}

static void add_bytes_sent(Frames *frames, void *bytes) {
  const Frame *top = frames->top;
  const ToolShape *shape = frames->track->shape;
  if (top->is_on_timeline)
    timeline_innermost(&frames->timeline)->amount = *(uint64_t *)bytes;
  else if (shape->extra_count && top->state == FRAME_RECORDED)
    top->row->columns[shape_own_columns(shape)] += *(uint64_t *)bytes;
}

// The caller is the companion's hook, whose frame is left off.
__attribute__((noinline)) static const Path *path_of_message(const ToolThread *bound,
                                                             const char *name) {
  Process *process = bound->track.process;
  Stack *stack = paths_take_stack(bound->thread, process);
  if (!stack)
    return NULL;
  Unwinder unwinder = paths_unwinder(bound->thread, process, registers_here());
  stack_read(stack, &unwinder, &(Range){0});
  stack->count -= stack->count != 0;
  regions_insert(bound->thread, process, stack);
  stack_insert(stack, stack->count, stack_label(process, name, INSTRUMENTOR_CATEGORY_MPI));
  const Path *path = path_of_stack(process, stack);
  paths_return_stack(bound->thread, process, stack);
  return path;
}

void __instrumentor_core_add_bytes_sent(const char *name, uint64_t bytes) {
  announce(INSTRUMENTOR_CATEGORY_MPI, add_bytes_sent, &bytes);
  ToolThread *bound = bytes ? announce_to_stacks(INSTRUMENTOR_CATEGORY_MPI) : NULL;
  const Path *path =
      bound && path_track_is_open(&bound->track) ? path_of_message(bound, name) : NULL;
  StoreRow *row = path ? path_row(&tool_services(bound)->rows, &bound->track, path) : NULL;
  if (row)
    row->columns[shape_own_columns(bound->track.shape)] += bytes;
}

void __instrumentor_core_warn(const char *message) {
  const Copy *copy = own_pages()->copy;
  Lock lock;
  if (copy && process_lock(copy->process, &lock)) {
    log_message(&copy->process->log, LOG_WARN, "%s", message);
    process_unlock(&lock);
  }
}
