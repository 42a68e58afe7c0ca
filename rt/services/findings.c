// Findings: printed the first time, and counted afterwards.
#include "abi/hash.h"
#include "core/bind.h"
#include "core/entry.h"
#include "core/life.h"
#include "core/places.h"
#include "core/text.h"
#include "services/frames.h"

enum { DEEPEST_FINDING = 32 };

static void print_place(Process *process, const char *lead, const struct instrumentor_site *site) {
  if (site->line)
    log_message(&process->log, LOG_WARN | LOG_CONTINUED, "  %s %s, %s:%u", lead, site->function,
                site->file, site->line);
  else
    log_message(&process->log, LOG_WARN | LOG_CONTINUED, "  %s %s, %s", lead, site->function,
                site->file);
}

static void print(Process *process, const Tool *tool, const Frame *top,
                  const struct instrumentor_site *site, const char *message, uint32_t depth) {
  log_message(&process->log, LOG_WARN, "%s: %s", shape_text(tool->shape, SHAPE_NAME), message);
  if (site)
    print_place(process, "at", site);
  for (const Frame *frame = top; depth--; frame = frame->caller)
    print_place(process, "in", frame->site);
}

// Null if there is no room. `top` may be null.
static StoreFinding *record(Process *process, const Tool *tool, const Frame *top,
                            const struct instrumentor_site *site, const char *format,
                            const char *message) {
  Store *store = &process->recording->store;
  size_t open = top ? top->length : 0;
  uint32_t depth = open < DEEPEST_FINDING ? (uint32_t)open : DEEPEST_FINDING;
  if (process->is_enabled)
    print(process, tool, top, site, message, depth);
  Ref ref = store_allocate(store, sizeof(StoreFinding) + depth * sizeof(Ref));
  if (!ref)
    return NULL;
  StoreFinding *finding = store_at(&store->view, ref);
  *finding = (StoreFinding){.place = site ? place_record(process, site).ref : 0,
                            .format = store_intern_text(store, format),
                            .message = store_intern_text(store, message),
                            .depth = depth,
                            .count = 1};
  for (uint32_t i = 0; i < depth; i++, top = top->caller)
    finding->path[i] = place_record(process, top->site).ref;
  store_link(store, &tool->record->findings, ref);
  return finding;
}

static bool count_again(const uint64_t *slot) {
  StoreFinding *finding = map_pointer(slot);
  if (finding)
    __atomic_fetch_add(&finding->count, 1, __ATOMIC_RELAXED);
  return finding;
}

bool __instrumentor_core_finding(const KitTool *tool, uintptr_t *word,
                                 const struct instrumentor_site *site, const char *format,
                                 const char *message) {
  const ToolThread *thread = bound_tool(tool, word);
  if (!thread) {
    bind_count_dropped(tool, DROP_FOR_MEMORY);
    return false;
  }
  Process *process = thread->track.process;
  Ref place = site ? place_of(process, thread->track.generation, site).ref : 0;
  uint64_t key = hash_string(hash_number(thread->tool->hash, place), format);
  uint64_t *slot = map_slot(&process->recording->findings, key, &process->heap);
  if (count_again(slot))
    return false;
  if (!message)
    return true;
  Lock lock;
  bool is_first = true;
  if (slot && process_lock(process, &lock)) {
    is_first = !count_again(slot);
    if (is_first)
      __atomic_store_n(
          slot,
          (uintptr_t)record(process, thread->tool, frames_of(thread)->top, site, format, message),
          __ATOMIC_RELEASE);
    process_unlock(&lock);
  }
  if (!map_pointer(slot))
    bind_count_dropped(tool, DROP_FOR_MEMORY);
  return is_first;
}

void __instrumentor_core_add_finding(const char *tool_name, const struct instrumentor_site *site,
                                     const char *format, const char *message, uint64_t count) {
  // A site's place is noted in the word before its state, which this one lacks.
  uint64_t words[2] = {0};
  site = &(struct instrumentor_site){site->file, site->function, site->line, .state = &words[1]};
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
    __atomic_store_n(slot, (uintptr_t)record(process, tool, NULL, site, format, message),
                     __ATOMIC_RELEASE);
  StoreFinding *finding = map_pointer(slot);
  if (finding)
    __atomic_fetch_add(&finding->count, count - 1, __ATOMIC_RELAXED);
  process_unlock(&lock);
}
