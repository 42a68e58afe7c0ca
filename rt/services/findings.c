#include "services/findings.h"

#include "abi/c_library.h"
#include "abi/hash.h"
#include "abi/openmp_names.h"
#include "core/bind.h"
#include "core/entry.h"
#include "core/life.h"
#include "core/places.h"
#include "core/text.h"
#include "services/accounts.h"
#include "services/blocks.h"
#include "services/mentions.h"
#include "services/path_entries.h"
#include "services/symbolizer.h"

// The path of a finding, as it is printed and stored.
typedef struct {
  Process *process;
  const struct instrumentor_site *site;
  Ref places[DEEPEST_MENTION];
  uint32_t depth;
  // What lies further out has only started the program.
  bool has_reached_main;
  // The steps lack the site's own frame.
  bool starts_at_caller;
} Trace;

static void print_line(Process *process, const char *lead, const SourceLine *frame) {
  unsigned level = LOG_WARN | LOG_CONTINUED;
  const char *function =
      text_after(frame->function, TARGET_REGION_START) ? "omp target" : frame->function;
  if (frame->line)
    log_message(&process->log, level, "  %s %s, %s:%u", lead, function, frame->file, frame->line);
  else
    log_message(&process->log, level, "  %s %s%s%s", lead, function, *frame->file ? ", " : "",
                frame->file);
}

static void add_place(Trace *trace, Ref place) {
  if (trace->depth < DEEPEST_MENTION)
    trace->places[trace->depth++] = place;
}

// The innermost frame is that of the site, which has been printed, and knows its line better.
static void add_line(Trace *trace, const SourceLine *frame) {
  const struct instrumentor_site *site = trace->site;
  Store *store = &trace->process->recording->store;
  if (trace->has_reached_main || trace->depth == DEEPEST_MENTION ||
      text_after(frame->function, "__instrumentor_"))
    return;
  trace->has_reached_main = text_equals(frame->function, "main");
  if (!trace->depth && site && !trace->starts_at_caller &&
      (text_equals(frame->function, site->function) ||
       (frame->line && frame->line == site->line))) {
    add_place(trace, place_record(trace->process, site).ref);
    return;
  }
  print_line(trace->process, "in", frame);
  add_place(trace,
            place_intern(store, (StorePlace){.function = store_intern_text(store, frame->function),
                                             .file = store_intern_text(store, frame->file),
                                             .line = frame->line,
                                             .kind = PLACE_OF_LINE}));
}

// The report can still name it.
static void add_instruction(Trace *trace, const Step *step) {
  if (trace->has_reached_main || trace->depth == DEEPEST_MENTION)
    return;
  log_message(&trace->process->log, LOG_WARN | LOG_CONTINUED, "  in %s+0x%x", step->mapping->path,
              step->address);
  add_place(trace, mapping_place(trace->process, step->mapping, step->address, PLACE_OF_CODE));
}

static bool is_in_c_library(const Step *step) {
  return step->mapping && names_c_library(step->mapping->path);
}

// Innermost first, and without the frames that start every thread.
static size_t pick_steps(Stack *stack) {
  size_t first = stack->count > 1 && is_in_c_library(&stack->steps[1]);
  while (first < stack->count && is_in_c_library(&stack->steps[first]))
    first++;
  size_t count = stack->count - first;
  stack_reverse(stack);
  return count < DEEPEST_MENTION ? count : DEEPEST_MENTION;
}

static void follow_stack(Trace *trace, Stack *stack, const char *symbolizer) {
  size_t count = pick_steps(stack);
  char *answers = symbolizer_run(trace->process, symbolizer, stack->steps, count),
       *cursor = answers;
  for (const Step *step = stack->steps; step != stack->steps + count; step++) {
    bool is_named = step->site;
    if (step->site)
      add_line(trace, &(SourceLine){step->site->function, "", 0});
    for (SourceLine frame; step->mapping && answers && symbolizer_next(&cursor, &frame);)
      if (*frame.function) {
        add_line(trace, &frame);
        is_named = true;
      }
    if (!is_named)
      add_instruction(trace, step);
  }
  heap_free(&trace->process->heap, answers);
}

// What a finding says, and where.
typedef struct {
  const Tool *tool;
  const struct instrumentor_site *site;
  const char *format, *message;
  // Null if it has no path.
  Stack *stack;
  const char *symbolizer;
  uint64_t key;
} NewFinding;

// It has no path yet. Null if there is no room.
static StoreFinding *add_finding(Process *process, Ref *list, StoreFinding model,
                                 StoreFindingDetails details) {
  Store *store = &process->recording->store;
  Ref ref = store_allocate(store, sizeof model + DEEPEST_MENTION * sizeof(Ref));
  model.details = store_allocate(store, sizeof details);
  if (!ref || !model.details)
    return NULL;
  *(StoreFindingDetails *)store_at(&store->view, model.details) = details;
  *(StoreFinding *)store_at(&store->view, ref) = model;
  store_link(store, list, ref);
  return store_at(&store->view, ref);
}

// Null if there is no room. Naming the path takes a while, so the rest is out before that begins.
static StoreFinding *record(Process *process, const NewFinding *found) {
  Store *store = &process->recording->store;
  const struct instrumentor_site *site = found->site;
  if (process->is_enabled)
    log_message(&process->log, LOG_WARN, "%s: %s", shape_text(found->tool->shape, SHAPE_NAME),
                found->message);
  if (process->is_enabled && site)
    print_line(process, "at", &(SourceLine){site->function, site->file, site->line});
  Trace trace = {process, .site = site};
  StoreFinding *finding =
      add_finding(process, &found->tool->record->findings,
                  (StoreFinding){.place = site ? place_record(process, site).ref : 0,
                                 .format = store_intern_text(store, found->format),
                                 .message = store_intern_text(store, found->message),
                                 .count = 1},
                  (StoreFindingDetails){.key = found->key});
  if (!finding)
    return NULL;
  if (found->stack)
    follow_stack(&trace, found->stack, found->symbolizer);
  memcpy(finding->path, trace.places, sizeof trace.places);
  __atomic_store_n(&finding->depth, trace.depth, __ATOMIC_RELEASE);
  return finding;
}

static bool count_again(const uint64_t *slot) {
  StoreFinding *finding = map_pointer(slot);
  if (finding)
    __atomic_fetch_add(&finding->count, 1, __ATOMIC_RELAXED);
  return finding;
}

// There may be thousands, so they are not printed, and the report names their frames.
static StoreFinding *record_sum(Process *process, Ref *list, StoreFinding model, const Path *path) {
  StoreFinding *finding =
      add_finding(process, list, model, (StoreFindingDetails){.has_amount = true});
  if (finding)
    __atomic_store_n(&finding->depth, mention_list_places(process, path, finding->path),
                     __ATOMIC_RELEASE);
  return finding;
}

static StoreFindingDetails *details_of(const ToolThread *thread, const StoreFinding *finding) {
  return store_at(thread->track.view, finding->details);
}

static void add_amount(const ToolThread *thread, const uint64_t *slot, uint64_t amount) {
  __atomic_fetch_add(&details_of(thread, map_pointer(slot))->amount, amount, __ATOMIC_RELAXED);
}

static void await_notes(const ToolThread *thread, const uint64_t *slot) {
  tool_services(thread)->last_finding = map_pointer(slot);
  tool_services(thread)->generation_of_finding = thread->track.generation;
}

uint64_t *findings_slot_in_window(const ToolThread *thread, uint64_t key) {
  Process *process = thread->track.process;
  return map_slot(&process->recording->findings,
                  hash_number(hash_number(thread->tool->hash, thread->track.header->window), key),
                  &process->heap);
}

void findings_enter_window(const ToolThread *thread) {
  StoreTool *record = thread->tool->record;
  if (record->listed_window != thread->track.header->window)
    record->holders = record->traffic = 0;
  record->listed_window = thread->track.header->window;
}

void findings_add_holder(ToolThread *thread, uintptr_t taken_at, uint64_t nanoseconds) {
  Process *process = thread->track.process;
  Stack *stack = paths_take_stack(thread->thread, process);
  if (!stack)
    return;
  Unwinder unwinder = paths_unwinder(thread->thread, process, registers_here());
  stack_read(stack, &unwinder, &(Range){0});
  const Path *path = path_of_stack(process, stack);
  paths_return_stack(thread->thread, process, stack);
  const Mapping *mapping = mapping_at(process, &unwinder.peeker, taken_at);
  uint64_t *slot = findings_slot_in_window(thread, hash_number(path ? path->hash : 0, taken_at));
  Lock lock;
  if (slot && !map_pointer(slot) && process_lock(process, &lock)) {
    findings_enter_window(thread);
    // The call is the instruction before.
    StoreFinding model = {.place = mapping ? mapping_place(process, mapping,
                                                           (uint32_t)(taken_at - mapping->bias - 1),
                                                           PLACE_OF_CODE)
                                           : 0};
    if (!map_pointer(slot))
      __atomic_store_n(slot,
                       (uintptr_t)record_sum(process, &thread->tool->record->holders, model, path),
                       __ATOMIC_RELEASE);
    process_unlock(&lock);
  }
  if (count_again(slot))
    add_amount(thread, slot, nanoseconds);
  else
    thread->track.record->dropped++;
}

// Within INSTRUMENTOR_ON_LOST, a finding is of the block's path, and sums the blocks' sizes.
static bool find_loss(const ToolThread *thread, uint64_t key, const char *format,
                      const char *message) {
  Process *process = thread->track.process;
  uint32_t path = tool_services(thread)->accounts->of_block->path;
  uint64_t *slot =
      map_slot(&process->recording->findings,
               hash_string(hash_number(hash_number(~thread->tool->hash, key), path), format),
               &process->heap);
  bool is_first = !map_pointer(slot);
  Lock lock;
  if (is_first && message && slot && process_lock(process, &lock)) {
    Store *store = &process->recording->store;
    *slot = (uintptr_t)record_sum(process, &thread->tool->record->findings,
                                  (StoreFinding){.format = store_intern_text(store, format),
                                                 .message = store_intern_text(store, message)},
                                  path_by_number(process, path));
    await_notes(thread, slot);
    if (*slot)
      details_of(thread, map_pointer(slot))->key = key;
    process_unlock(&lock);
  }
  if (count_again(slot))
    add_amount(thread, slot, block_size(tool_services(thread)->lost_block));
  else if (message)
    thread->track.record->dropped++;
  return is_first;
}

bool __instrumentor_core_finding(const KitTool *tool, uintptr_t *word, uint64_t key,
                                 const struct instrumentor_site *site, const char *format,
                                 const char *message) {
  const ToolThread *thread = bound_tool(tool, word);
  if (!thread) {
    bind_count_dropped(tool, DROP_FOR_MEMORY);
    return false;
  }
  if (tool_services(thread)->lost_block)
    return find_loss(thread, key, format, message);
  Process *process = thread->track.process;
  Ref place = site ? place_of(process, thread->track.generation, site).ref : 0;
  uint64_t *slot = map_slot(
      &process->recording->findings,
      hash_word(hash_string(hash_number(thread->tool->hash, place), format), key), &process->heap);
  if (count_again(slot))
    return false;
  if (!message)
    return true;
  NewFinding found = {thread->tool,
                      site,
                      format,
                      message,
                      process->is_enabled ? paths_take_stack(thread->thread, process) : NULL,
                      tool->symbolizer,
                      key};
  if (found.stack)
    path_read_for_tool(found.stack, tool, thread);
  Lock lock;
  bool is_first = true;
  if (slot && process_lock(process, &lock)) {
    is_first = !count_again(slot);
    if (is_first)
      __atomic_store_n(slot, (uintptr_t)record(process, &found), __ATOMIC_RELEASE);
    process_unlock(&lock);
  }
  paths_return_stack(thread->thread, process, found.stack);
  if (is_first)
    await_notes(thread, slot);
  if (!map_pointer(slot))
    bind_count_dropped(tool, DROP_FOR_MEMORY);
  return is_first;
}

// If the path ends in a site, that goes to the trace.
static void list_steps(Stack *stack, const Path *path, Trace *trace) {
  if (path && path->step.site && !site_is_label(path->step.site)) {
    trace->site = path->step.site;
    path = path->caller;
    // Only a step from the stack knows its function.
    trace->starts_at_caller = path && !path->step.function;
  }
  for (stack->count = 0; path && stack->count < MOST_STEPS; path = path->caller)
    stack->steps[stack->count++] = path->step;
  stack_reverse(stack);
}

// There may be thousands of findings with an amount, so their notes are not printed either.
static Ref record_note(const KitTool *tool, const ToolThread *thread, const Path *path,
                       const char *message) {
  Process *process = thread->track.process;
  bool is_printed =
      process->is_enabled && !details_of(thread, tool_services(thread)->last_finding)->has_amount;
  Stack *stack = is_printed ? paths_take_stack(thread->thread, process) : NULL;
  if (!stack)
    return mention_record(process, message, NULL, path);
  Trace trace = {.process = process};
  list_steps(stack, path, &trace);
  log_message(&process->log, LOG_WARN | LOG_CONTINUED, "  %s", message);
  if (trace.site)
    print_line(process, "at",
               &(SourceLine){trace.site->function, trace.site->file, trace.site->line});
  trace.has_reached_main = trace.site && text_equals(trace.site->function, "main");
  follow_stack(&trace, stack, tool->symbolizer);
  paths_return_stack(thread->thread, process, stack);
  return mention_record_places(process, message, trace.site, trace.places, trace.depth);
}

void __instrumentor_core_note(const KitTool *tool, uintptr_t *word, instrumentor_path path,
                              const char *message) {
  const ToolThread *thread = bound_tool(tool, word);
  Lock lock;
  if (!thread || !tool_services(thread)->last_finding ||
      tool_services(thread)->generation_of_finding != thread->track.generation ||
      !track_lock(&thread->track, &lock)) {
    bind_count_dropped(tool, DROP_FOR_MISUSE);
    return;
  }
  Ref *link = &details_of(thread, tool_services(thread)->last_finding)->notes;
  while (*link)
    link = &((StoreMention *)store_at(thread->track.view, *link))->next;
  __atomic_store_n(link,
                   record_note(tool, thread, path_by_number(thread->track.process, path), message),
                   __ATOMIC_RELEASE);
  process_unlock(&lock);
  if (!*link)
    bind_count_dropped(tool, DROP_FOR_MEMORY);
}

void __instrumentor_core_add_finding(const char *tool_name, const struct instrumentor_site *site,
                                     const char *format, const char *message, uint64_t count) {
  // A device's site has its state in the device's memory, so a copy stands in for it.
  site = &(struct instrumentor_site){site->file, site->function, .line = site->line};
  Copy *copy = life_own_copy();
  Lock lock;
  if (!copy || !life_lock(copy, &lock))
    return;
  Process *process = copy->process;
  const Tool *tool = process->tools;
  while (tool && !text_equals(shape_text(tool->shape, SHAPE_NAME), tool_name))
    tool = tool->next;
  uint64_t key =
      tool && tool->record
          ? hash_word(hash_string(hash_number(tool->hash, place_record(process, site).ref), format),
                      0)
          : 0;
  uint64_t *slot = key ? map_slot(&process->recording->findings, key, &process->heap) : NULL;
  if (slot && !count_again(slot))
    __atomic_store_n(
        slot, (uintptr_t)record(process, &(NewFinding){tool, site, format, .message = message}),
        __ATOMIC_RELEASE);
  StoreFinding *finding = map_pointer(slot);
  if (finding)
    __atomic_fetch_add(&finding->count, count - 1, __ATOMIC_RELAXED);
  process_unlock(&lock);
}
