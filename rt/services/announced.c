#include "services/announced.h"

#include "core/bind.h"
#include "core/entry.h"
#include "services/labels.h"
#include "services/stack_repair.h"
#include "services/state.h"

void announce(int32_t category, FramesVisitor *visit, void *context) {
  const KitPages *pages = own_pages();
  if (!(pages->categories >> category & 1) || kit_gate(pages)->is_dormant || pages->has_ended)
    return;
  for (const ToolUse *use = pages->copy->tools; use; use = use->next) {
    ToolThread *thread =
        shape_has(use->kit->shape, MEASURES_TIME) ? bind_without_word(use->kit) : NULL;
    if (thread && frames_begin_hook(frames_of(thread))) {
      visit(frames_of(thread), context);
      frames_end_hook(frames_of(thread));
    }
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

static void begin_region(Frames *frames, void *context) {
  enum { MOST_OPEN_REGIONS = 200 };
  const Region *region = context;
  const Label *label = label_find(frames->track->process, region->name, region->category);
  if (frames->top->open_regions == MOST_OPEN_REGIONS)
    warn_of_region(frames->track->process, region, "is left out, since too many have not ended");
  else if (label)
    frames_enter(frames, &label->site);
}

static void end_region(Frames *frames, void *context) {
  const Region *region = context;
  Process *process = frames->track->process;
  const Label *label = region->name ? label_find(process, region->name, region->category) : NULL;
  if (!repair_end_region(frames, label ? &label->site : NULL, region->category) && label &&
      !frames->track->header->awaits_attach)
    warn_of_region(process, region, "ends, but this thread has not begun it");
}

void __instrumentor_core_begin_region(const char *name, int32_t category) {
  announce(category, begin_region, &(Region){name ? name : "", category});
}

void __instrumentor_core_end_region(const char *name, int32_t category) {
  announce(category, end_region, &(Region){name, category});
}

static void add_bytes_sent(Frames *frames, void *bytes) {
  const Frame *top = frames->top;
  const ToolShape *shape = frames->track->shape;
  if (top->is_on_timeline)
    timeline_innermost(&frames->timeline)->amount = *(uint64_t *)bytes;
  else if (shape->extra_count && top->state == FRAME_RECORDED)
    top->row->columns[shape_own_columns(shape)] += *(uint64_t *)bytes;
}

void __instrumentor_core_add_bytes_sent(uint64_t bytes) {
  announce(INSTRUMENTOR_CATEGORY_MPI, add_bytes_sent, &bytes);
}

void __instrumentor_core_warn(const char *message) {
  const Copy *copy = own_pages()->copy;
  Lock lock;
  if (copy && process_lock(copy->process, &lock)) {
    log_message(&copy->process->log, LOG_WARN, "%s", message);
    process_unlock(&lock);
  }
}
