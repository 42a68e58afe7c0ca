#include "services/findings.h"

#include "abi/c_library.h"
#include "abi/hash.h"
#include "core/bind.h"
#include "core/entry.h"
#include "core/life.h"
#include "core/places.h"
#include "core/text.h"
#include "services/accounts.h"
#include "services/blocks.h"
#include "services/path_entries.h"
#include "services/symbolizer.h"

enum { DEEPEST_FINDING = 32 };

// The path of a finding, as it is printed and stored.
typedef struct {
  Process *process;
  const struct instrumentor_site *site;
  Ref places[DEEPEST_FINDING];
  uint32_t depth;
  // What lies further out has only started the program.
  bool has_reached_main;
} Trace;

static void print_line(Process *process, const char *lead, const SourceLine *frame) {
  unsigned level = LOG_WARN | LOG_CONTINUED;
  if (frame->line)
    log_message(&process->log, level, "  %s %s, %s:%u", lead, frame->function, frame->file,
                frame->line);
  else
    log_message(&process->log, level, "  %s %s%s%s", lead, frame->function,
                *frame->file ? ", " : "", frame->file);
}

static void add_place(Trace *trace, Ref place) {
  if (trace->depth < DEEPEST_FINDING)
    trace->places[trace->depth++] = place;
}

// The innermost frame is that of the site, which has been printed, and knows its line better.
static void add_line(Trace *trace, const SourceLine *frame) {
  const struct instrumentor_site *site = trace->site;
  Store *store = &trace->process->recording->store;
  if (trace->has_reached_main || trace->depth == DEEPEST_FINDING ||
      text_after(frame->function, "__instrumentor_"))
    return;
  trace->has_reached_main = text_equals(frame->function, "main");
  if (!trace->depth && site &&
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
  if (trace->has_reached_main || trace->depth == DEEPEST_FINDING)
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
  return count < DEEPEST_FINDING ? count : DEEPEST_FINDING;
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
} NewFinding;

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
  Ref ref = store_allocate(store, sizeof(StoreFinding) + sizeof trace.places);
  if (!ref)
    return NULL;
  StoreFinding *finding = store_at(&store->view, ref);
  *finding = (StoreFinding){.place = site ? place_record(process, site).ref : 0,
                            .format = store_intern_text(store, found->format),
                            .message = store_intern_text(store, found->message),
                            .count = 1};
  store_link(store, &found->tool->record->findings, ref);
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

static Ref place_of_step(Process *process, const Step *step) {
  return step->site ? place_record(process, step->site).ref
                    : mapping_place(process, step->mapping, step->address, PLACE_OF_CODE);
}

// There may be thousands, so they are not printed, and the report names their frames.
static StoreFinding *record_sum(Process *process, Ref *list, StoreFinding model, const Path *path) {
  Store *store = &process->recording->store;
  Ref ref = store_allocate(store, sizeof(StoreFinding) + DEEPEST_FINDING * sizeof(Ref)),
      amount = store_allocate(store, sizeof(uint64_t));
  if (!ref || !amount)
    return NULL;
  StoreFinding *finding = store_at(&store->view, ref);
  *finding = model;
  finding->amount = amount;
  for (; path && finding->depth < DEEPEST_FINDING; path = path->caller)
    finding->path[finding->depth++] = place_of_step(process, &path->step);
  store_link(store, list, ref);
  return finding;
}

static void add_amount(const ToolThread *thread, const uint64_t *slot, uint64_t amount) {
  const StoreFinding *finding = map_pointer(slot);
  __atomic_fetch_add((uint64_t *)store_at(thread->track.view, finding->amount), amount,
                     __ATOMIC_RELAXED);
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
static bool find_loss(const ToolThread *thread, const char *format, const char *message) {
  Process *process = thread->track.process;
  uint32_t path = tool_services(thread)->accounts->of_block->path;
  uint64_t *slot =
      map_slot(&process->recording->findings,
               hash_string(hash_number(~thread->tool->hash, path), format), &process->heap);
  bool is_first = !map_pointer(slot);
  Lock lock;
  if (is_first && message && slot && process_lock(process, &lock)) {
    Store *store = &process->recording->store;
    *slot = (uintptr_t)record_sum(process, &thread->tool->record->findings,
                                  (StoreFinding){.format = store_intern_text(store, format),
                                                 .message = store_intern_text(store, message)},
                                  path_by_number(process, path));
    process_unlock(&lock);
  }
  if (count_again(slot))
    add_amount(thread, slot, block_size(tool_services(thread)->lost_block));
  else if (message)
    thread->track.record->dropped++;
  return is_first;
}

bool __instrumentor_core_finding(const KitTool *tool, uintptr_t *word,
                                 const struct instrumentor_site *site, const char *format,
                                 const char *message) {
  const ToolThread *thread = bound_tool(tool, word);
  if (!thread) {
    bind_count_dropped(tool, DROP_FOR_MEMORY);
    return false;
  }
  if (tool_services(thread)->lost_block)
    return find_loss(thread, format, message);
  Process *process = thread->track.process;
  Ref place = site ? place_of(process, thread->track.generation, site).ref : 0;
  uint64_t key = hash_string(hash_number(thread->tool->hash, place), format);
  uint64_t *slot = map_slot(&process->recording->findings, key, &process->heap);
  if (count_again(slot))
    return false;
  if (!message)
    return true;
  NewFinding found = {thread->tool,
                      site,
                      format,
                      message,
                      process->is_enabled ? paths_take_stack(thread->thread, process) : NULL,
                      tool->symbolizer};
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
  if (!map_pointer(slot))
    bind_count_dropped(tool, DROP_FOR_MEMORY);
  return is_first;
}

void __instrumentor_core_add_finding(const char *tool_name, const struct instrumentor_site *site,
                                     const char *format, const char *message, uint64_t count) {
  // Its state is not in our memory.
  site = &(struct instrumentor_site){site->file, site->function, .line = site->line};
  Copy *copy = life_own_copy();
  Lock lock;
  if (!copy || !life_lock(copy, &lock))
    return;
  Process *process = copy->process;
  const Tool *tool = process->tools;
  while (tool && !text_equals(shape_text(tool->shape, SHAPE_NAME), tool_name))
    tool = tool->next;
  uint64_t key = tool && tool->record
                     ? hash_string(hash_number(tool->hash, place_record(process, site).ref), format)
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
