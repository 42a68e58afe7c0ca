// Passes on what the core tells, to the services that need to know.
#include "core/services.h"

#include "services/accounts.h"
#include "services/allocations.h"
#include "services/callers.h"
#include "services/costs.h"
#include "services/event_counts.h"
#include "services/holders.h"
#include "services/interception.h"
#include "services/listeners.h"
#include "services/masks.h"
#include "services/objects.h"
#include "services/ompt.h"
#include "services/own_rows.h"
#include "services/regions.h"
#include "services/routes.h"
#include "services/sampler.h"
#include "services/samples.h"
#include "services/selection.h"
#include "services/stack_repair.h"
#include "services/thread_functions.h"
#include "services/watcher.h"

#include "abi/perf_events.h"
#include "abi/result_format.h"
#include "core/bind.h"
#include "core/entry.h"
#include "core/text.h"
#include "core/tools.h"

size_t services_room_in_copy(void) {
  return sizeof(CopyServices);
}

size_t services_room_in_thread(void) {
  return sizeof(ThreadServices);
}

size_t services_room_in_tool_thread(const ToolShape *shape) {
  return sizeof(ToolServices) + (shape_has(shape, USES_FRAMES) ? sizeof(Frames) : 0);
}

size_t services_room_in_shape(void) {
  return (1 + MOST_EVENTS) * sizeof(PerfEvent);
}

bool services_create(Process *process) {
  process->services = heap_allocate(&process->heap, sizeof(Services));
  if (!process->services)
    return false;
  uint64_t wanted =
      ~(1U << INSTRUMENTOR_CATEGORY_LIBRARY) | process_setting(process, SETTING_ENABLE_CATEGORIES);
  process->services->categories =
      (uint16_t)(wanted & ~process_setting(process, SETTING_DISABLE_CATEGORIES));
  return true;
}

void services_add_copy(Copy *copy) {
  copy_services(copy)->install_sampler = sampler_install_handler;
  copy_services(copy)->watch = watcher_run;
  copy_services(copy)->open_routes = routes_open;
  copy->pages->categories = copy->process->services->categories;
}

static void disclaim_settings_of_frames(Process *process, Tool *tool) {
  if (process_setting(process, SETTING_MAX_DEPTH) ||
      *process->settings.texts[SETTING_SELECTED_REGIONS])
    tool_add_caution(
        process, tool,
        SETTING_PREFIX
        "MAX_DEPTH and " SETTING_PREFIX
        "SELECTED_REGIONS do not apply to this tool; report --focus narrows its paths");
}

static void note_slowed_timers(const Process *process) {
  for (Tool *tool = process->tools; tool; tool = tool->next) {
    tool->is_slowed = process->services->has_heavy_tool && shape_has(tool->shape, SAMPLES_STACK);
    if (tool->record && process->witness->is_current)
      tool->record->is_slowed |= tool->is_slowed;
  }
}

void services_start_copy(const Copy *copy) {
  bool needs_mappings = false;
  uintptr_t traits = 0;
  for (const ToolUse *use = copy->tools; use; use = use->next) {
    needs_mappings |= shape_has(use->kit->shape, USES_STACK | SAMPLES_TIME | RECORDS_FRAMES);
    traits |= use->kit->traits;
    if (shape_has(use->kit->shape, SAMPLES_STACK))
      disclaim_settings_of_frames(copy->process, *use->kit->handle);
  }
  if (needs_mappings && copy->process->is_enabled && !copy_services(copy)->has_scanned) {
    copy_services(copy)->has_scanned = true;
    copy->process->services->has_inherited_filter |=
        copy->process->copy_count == 1 && has_seccomp_filter();
    mappings_scan(copy->process);
  }
  copy->process->services->has_heavy_tool |= (traits & IS_HEAVY) != 0;
  note_slowed_timers(copy->process);
  if (traits & FINDS_OBJECTS)
    objects_prepare(copy->process);
  if (traits & HAS_OWN_TABLES)
    own_rows_prepare(copy);
  watcher_start(copy);
  listeners_start(copy);
  if (!copy->process->is_enabled)
    return;
  thread_functions_start(copy);
  interception_start(copy);
}

// A tool that samples the stack has no hook that would bind it.
void services_enter_module(const KitModule *module) {
  for (const KitTool *const *kit = module->tools; *kit; kit++)
    if (shape_has((*kit)->shape, SAMPLES_STACK) && !own_pages()->has_ended)
      bind_without_word(*kit);
}

void __instrumentor_core_enter_thread(void) {
  const Copy *copy = own_pages()->has_ended ? NULL : own_pages()->copy;
  // A child of vfork shares its parent's recording.
  if (copy && copy->process->witness->is_current && !process_is_own(copy->process))
    return;
  for (const ToolUse *use = copy ? copy->tools : NULL; use; use = use->next)
    if (shape_has(use->kit->shape, SAMPLES_STACK))
      bind_tool(use->kit, NULL);
}

bool __instrumentor_core_is_watcher(const void *argument) {
  const Copy *copy = own_pages()->copy;
  return argument && copy && argument == copy->process->services->watcher;
}

static void settle_thread(uint64_t key, uint64_t thread, void *process) {
  (void)key;
  samples_settle_thread(map_pointer(&thread), process);
}

void services_before_ending(Process *process) {
  if (!process_is_own(process))
    return;
  for (const Tool *tool = process->tools; tool; tool = tool->next)
    if (ledger_find(process, tool))
      level_settle(&ledger_find(process, tool)->level);
  if (!process->services->sampler)
    return;
  map_visit(&process->recording->threads, settle_thread, process);
  samples_settle_process(process);
  masks_caution_of_handlers(process);
  sampler_before_ending(process);
}

bool services_outlast_libraries(const Process *process) {
  return process->services->allocations;
}

// A new recording knows no earlier block. But most forked children exec, and each would leave a
// store.
bool services_need_store_kept(const Process *process) {
  return process->services->allocations && !process->is_forked_child;
}

void services_after_failed_ending(Process *process) {
  const Allocations *allocations = process->services->allocations;
  for (const Listener *each = allocations ? allocations->listeners : NULL; each; each = each->next)
    tool_add_caution(
        process, each->tool,
        "An exec has failed in a forked child, whose blocks from before that all count as leaked");
}

void services_before_tools_end(const Copy *copy) {
  interception_end(copy);
  listeners_end(copy);
}

void services_before_copy_ends(const Copy *copy) {
  watcher_forget_copy(copy);
  if (copy->process->copies != copy || copy->next)
    return;
  sampler_end(copy->process);
  services_before_ending(copy->process);
}

void services_after_copy_ends(const Copy *copy) {
  sampler_leave_copy(copy);
}

void services_end_copy(const Copy *copy) {
  ompt_forget_copy(copy);
  sampler_forget_copy(copy);
}

// A dormant child runs no hook, but must be there for `attach`.
bool services_need_child(const Process *process) {
  return process_setting(process, SETTING_ATTACH) || process->services->watcher;
}

static void add_column(Tool *tool, ToolShape *shape, const char *key) {
  tool->shape_size +=
      text_format((char *)shape + tool->shape_size, sizeof(PerfEvent), "%s", key) + 1;
  shape->column_count++;
  shape->extra_count++;
}

void services_add_tool(Process *process, Tool *tool, ToolShape *shape) {
  Services *services = process->services;
  if (shape_has(shape, MEASURES_TIME))
    holders_prepare(process);
  if (!shape_has(shape, HAS_TIME_COLUMNS))
    return;
  if (!services->has_chosen_events)
    events_choose(process);
  services->has_chosen_events = true;
  add_column(tool, shape, RESULT_BYTES_SENT_KEY);
  for (unsigned i = 0; i < services->event_count; i++)
    add_column(tool, shape, perf_event_at(services->events[i])->name);
}

// A process that is killed cannot measure its clock at the end, so it does so at the start too.
// Windows of time need more than that.
void services_record_tool(Process *process, const Tool *tool) {
  if (!shape_has(tool->shape, MEASURES_TIME) || !process->is_enabled)
    return;
  bool has_window = process_setting(process, SETTING_TRACE_DELAY) ||
                    process_setting(process, SETTING_TRACE_DURATION);
  uint64_t least_ns = has_window ? 2000000 : 200000;
  StoreHeader *header = store_header(&process->recording->store.view);
  if (!process->recording->origin_ns)
    log_message(&process->log, LOG_ERROR,
                "there is no clock, since clock_gettime fails, so all times will be 0");
  while (process->recording->origin_ns && header->calibrated_ns < least_ns)
    process_calibrate(process);
  if (process_setting(process, SETTING_ATTACH) && !header->awaits_attach)
    header->awaits_attach = header->is_dormant = true;
}

bool services_select_site(Process *process, const struct instrumentor_site *site) {
  Services *services = process->services;
  bool is_selected =
      selection_has(process->settings.texts[SETTING_SELECTED_REGIONS], site->function);
  *(is_selected ? &services->has_selected_region : &services->has_rejected_region) = true;
  return is_selected;
}

// A thread that has ended may have left its calls open, and its record to this one.
static bool start_following(ToolThread *bound, const KitTool *kit, Heap *heap) {
  ToolServices *own = tool_services(bound);
  if (kit->traits & FOLLOWS_CALLERS && !own->recent_calls &&
      !(own->recent_calls = heap_allocate(heap, sizeof(RecentCall) << RECENT_CALL_BITS)))
    return false;
  if (kit->traits & FINDS_OBJECTS && !own->locals)
    own->locals = heap_allocate(heap, sizeof(Locals));
  if (own->locals)
    own->locals->count = own->locals->span.start = own->locals->span.end = 0;
  bound->callers.path = PATH_OF_NOWHERE;
  bound->callers.frame = 0;
  own->ordering = (Ordering){0};
  own->last_finding = NULL;
  return true;
}

bool services_bind(Thread *thread, ToolThread *bound, const KitTool *kit, Copy *copy, Lock *lock) {
  const ToolShape *shape = bound->tool->shape;
  if (!bound->has_started && !start_following(bound, kit, &copy->process->heap))
    return false;
  if (!tool_services(bound)->events && copy->process->is_enabled)
    tool_services(bound)->events = event_group_open(copy->process, shape);
  if (shape_has(shape, USES_FRAMES) && !frames_bind(bound))
    return false;
  if (shape_has(shape, SAMPLES_TIME) || bound->is_told_of_samples)
    sampler_start_thread(thread, copy, lock);
  return true;
}

void services_after_bind(ToolThread *bound, const KitTool *kit) {
  if (shape_has(kit->shape, USES_FRAMES) && frames_of(bound)->needs_repair)
    repair_change_track(frames_of(bound));
  if (shape_has(kit->shape, TIMES_FRAMES) && !bound->tool->record->cost_to_callee)
    costs_measure(kit, bound);
  const ThreadServices *thread = thread_services(bound->thread);
  if (shape_has(kit->shape, SAMPLES_STACK) && thread->timers.is_running && !thread->first_path)
    samples_note_start(bound->thread, bound->track.process);
}

// pthread_exit leaves calls open.
void services_before_thread_ends(Process *process, Thread *thread) {
  thread_functions_end_thread(process);
  sampler_before_thread_ends(thread, process);
  for (ToolThread *each = thread->tools; each; each = each->next)
    if (shape_has(each->tool->shape, USES_FRAMES) &&
        each->track.generation == process->recording->generation)
      repair_close_calls(frames_of(each));
}

// Counters of events count only for the thread that opened them.
static void close_events(Process *process, Thread *thread) {
  for (ToolThread *each = thread->tools; each; each = each->next) {
    event_group_close(process, tool_services(each)->events);
    tool_services(each)->events = NULL;
    if (shape_has(each->tool->shape, USES_FRAMES))
      frames_of(each)->events = NULL;
  }
}

void services_end_thread(Process *process, Thread *thread) {
  sampler_stop_thread(thread, process);
  close_events(process, thread);
}

void services_reuse_thread(Process *process, Thread *thread) {
  timers_stop(&thread_services(thread)->timers);
  thread_services(thread)->stack_bounds = (StackBounds){0};
  regions_clear(thread);
  close_events(process, thread);
}

void services_carry_thread_over(Process *process, Thread *thread) {
  close_events(process, thread);
  if (thread->id == (uint32_t)SYSTEM(SYS_gettid))
    return;
  // A child has none of its parent's timers, or other threads.
  thread_services(thread)->timers.is_running = false;
  holders_forget(process);
}

void services_before_results(Process *process) {
  Services *services = process->services;
  bool measures_time = false;
  for (const Tool *tool = process->tools; tool; tool = tool->next)
    measures_time |= shape_has(tool->shape, MEASURES_TIME);
  if (measures_time && services->has_rejected_region && !services->has_selected_region &&
      !process->is_forked_child)
    log_message(&process->log, LOG_WARN,
                "no function that " SETTING_PREFIX
                "SELECTED_REGIONS names has run; check the spelling, and that it was not inlined");
  services->has_selected_region = true;
}
