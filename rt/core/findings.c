// Findings: printed the first time, and counted afterwards.
#include "abi/hash.h"
#include "core/bind.h"

enum { DEEPEST_FINDING = 32 };

static void print_place(Process *process, const char *lead, const struct instrumentor_site *site) {
  if (site->line)
    log_message(&process->log, LOG_WARN | LOG_CONTINUED, "  %s %s, %s:%u", lead, site->function,
                site->file, site->line);
  else
    log_message(&process->log, LOG_WARN | LOG_CONTINUED, "  %s %s, %s", lead, site->function,
                site->file);
}

static void print(Process *process, const ToolThread *thread, const struct instrumentor_site *site,
                  const char *message, uint32_t depth) {
  log_message(&process->log, LOG_WARN, "%s: %s", shape_text(thread->tool->shape, SHAPE_NAME),
              message);
  if (site)
    print_place(process, "at", site);
  for (uint32_t i = 0; i < depth; i++)
    print_place(process, "in", (thread->frames.top - i)->site);
}

// Null if there is no room.
static StoreFinding *record(Process *process, const ToolThread *thread,
                            const struct instrumentor_site *site, const char *format,
                            const char *message) {
  Store *store = &process->recording->store;
  size_t open = (size_t)(thread->frames.top - thread->frames.bottom);
  uint32_t depth = open < DEEPEST_FINDING ? (uint32_t)open : DEEPEST_FINDING;
  if (process->is_enabled)
    print(process, thread, site, message, depth);
  Ref ref = store_allocate(store, sizeof(StoreFinding) + depth * sizeof(Ref));
  if (!ref)
    return NULL;
  StoreFinding *finding = store_at(&store->view, ref);
  *finding = (StoreFinding){.place = site ? place_record(process, site).ref : 0,
                            .format = store_intern_text(store, format),
                            .message = store_intern_text(store, message),
                            .depth = depth,
                            .count = 1};
  for (uint32_t i = 0; i < depth; i++)
    finding->path[i] = place_record(process, (thread->frames.top - i)->site).ref;
  store_link(store, &thread->tool->record->findings, ref);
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
    bind_count_dropped(tool);
    return false;
  }
  Process *process = thread->frames.track.process;
  Ref place = site ? place_of(process, thread->frames.track.generation, site).ref : 0;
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
      __atomic_store_n(slot, (uintptr_t)record(process, thread, site, format, message),
                       __ATOMIC_RELEASE);
    process_unlock(&lock);
  }
  if (!map_pointer(slot))
    bind_count_dropped(tool);
  return is_first;
}
