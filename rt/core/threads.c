#include "core/threads.h"

#include "core/services.h"
#include "core/text.h"

#include <linux/prctl.h>

typedef struct Binding {
  struct Binding *next;
  const Copy *copy;
  uintptr_t *word;
  // Unless this is 0, the word is a slot of a KitCache, and was given this key. The slot is still
  // there when the thread's own storage has gone.
  uintptr_t key;
} Binding;

static void forget_first_binding(Process *process, Thread *thread) {
  Binding *binding = thread->bindings;
  thread->bindings = binding->next;
  // After a fork, another thread may have taken the slot.
  if (binding->key && !binding->copy->has_stopped && *binding->word == binding->key)
    *binding->word = 0;
  heap_free(&process->heap, binding);
}

static void set_id(Thread *thread) {
  thread->id = (uint32_t)SYSTEM(SYS_gettid);
  for (ToolThread *each = thread->tools; each; each = each->next)
    each->track.tid = thread->id;
}

static StoreThread *record_of(const Process *process, const Thread *thread) {
  return thread->record ? store_at(&process->recording->store.view, thread->record) : NULL;
}

static void note_own_name(const Process *process, const Thread *thread) {
  StoreThread *record = record_of(process, thread);
  if (record && record->id == thread->id)
    SYSTEM(SYS_prctl, PR_GET_NAME, record->name);
}

Ref thread_record(Process *process, Thread *thread) {
  Store *store = &process->recording->store;
  if (thread->record || !process->recording->has_store || store->is_shared)
    return thread->record;
  thread->record = store_allocate(store, sizeof(StoreThread));
  if (thread->record) {
    record_of(process, thread)->id = thread->id;
    note_own_name(process, thread);
    store_link(store, &store_header(&store->view)->threads, thread->record);
  }
  return thread->record;
}

static void note_name(uint64_t key, uint64_t value, void *process) {
  (void)key;
  const Thread *thread = map_pointer(&value);
  StoreThread *record = record_of(process, thread);
  char path[sizeof "/proc/self/task/4294967295/comm"];
  text_format(path, sizeof path, "/proc/self/task/%u/comm", thread->id);
  long length;
  Heap *heap = &((Process *)process)->heap;
  char *name = record && record->id == thread->id ? file_read(heap, path, &length) : NULL;
  if (name && length)
    text_format(record->name, sizeof record->name, "%.*s", (int)length - 1, name);
  heap_free(heap, name);
}

void threads_note_names(Process *process) {
  map_visit(&process->recording->threads, note_name, process);
}

static void begin_life(Process *process, Thread *thread) {
  while (thread->bindings)
    forget_first_binding(process, thread);
  thread->notifier = NULL;
  thread->is_ending = false;
  services_reuse_thread(process, thread);
  if (thread->record)
    record_of(process, thread)->stands_for_several = true;
  for (ToolThread *each = thread->tools; each; each = each->next) {
    each->has_started = false;
    each->owner = thread_pointer();
    memset(each->state, 0, each->state_size);
  }
  set_id(thread);
}

Thread *thread_acquire(Process *process) {
  Recording *recording = process->recording;
  uint64_t *slot = map_slot(&recording->threads, thread_pointer(), &process->heap);
  Thread *thread = map_pointer(slot);
  // A thread may have ended unseen, and left its thread pointer to this one. A vfork child has
  // another id too, but is still its parent's thread.
  if (thread && thread->id != (uint32_t)SYSTEM(SYS_gettid) &&
      (uint64_t)SYSTEM(SYS_getpid) == process->identity.pid)
    begin_life(process, thread);
  if (thread || !slot)
    return thread;
  thread = recording->idle_threads
               ? recording->idle_threads
               : heap_allocate(&process->heap, sizeof *thread + services_room_in_thread());
  if (!thread)
    return NULL;
  recording->idle_threads = thread->next_idle;
  recording->thread_count++;
  begin_life(process, thread);
  __atomic_store_n(slot, (uintptr_t)thread, __ATOMIC_RELEASE);
  return thread;
}

void thread_bind(Thread *thread, const Copy *copy, uintptr_t *word, void *target) {
  // A library that is loaded again and again must not make the list long.
  while (thread->bindings && thread->bindings->copy->has_stopped && thread->bindings->copy != copy)
    forget_first_binding(copy->process, thread);
  Binding *binding = *word ? NULL : heap_allocate(&copy->process->heap, sizeof *binding);
  if (binding) {
    *binding = (Binding){thread->bindings, copy, word, 0};
    thread->bindings = binding;
  }
  *word = (uintptr_t)target;
}

void thread_enter_cache(Thread *thread, const Copy *copy, KitCache *cache, uint64_t *counters) {
  uint64_t salt = copy->pages->cache_salt, key = thread_pointer() + salt;
  size_t slot = kit_cache_slot(key);
  bool is_taken = (uint64_t)cache->keys[slot] >> CACHE_SALT_SHIFT == salt >> CACHE_SALT_SHIFT;
  Binding *binding = is_taken ? NULL : heap_allocate(&copy->process->heap, sizeof *binding);
  if (!binding)
    return;
  *binding = (Binding){thread->bindings, copy, &cache->keys[slot], key};
  thread->bindings = binding;
  cache->counters[slot] = counters;
  cache->keys[slot] = key;
}

static ToolThread *add_tool(Thread *thread, Process *process, const KitTool *kit) {
  char *memory = heap_allocate(&process->heap, BINDING_BIT + sizeof(ToolThread) +
                                                   services_room_in_tool_thread(kit->shape));
  void *state = heap_allocate(&process->heap, kit->thread_state_size);
  if (!memory || !state)
    return NULL;
  ToolThread *added = (ToolThread *)(memory + BINDING_BIT);
  added->state = state;
  added->owner = thread_pointer();
  added->is_told_of_samples = kit->callbacks[ON_SAMPLE] != NULL;
  added->state_size = kit->thread_state_size;
  added->next = thread->tools;
  added->thread = thread;
  added->tool = *kit->handle;
  return thread->tools = added;
}

ToolThread *thread_for_tool(Thread *thread, Process *process, const KitTool *kit) {
  ToolThread *found = thread->tools;
  while (found && (found->tool != *kit->handle || found->state_size != kit->thread_state_size))
    found = found->next;
  found = found ? found : add_tool(thread, process, kit);
  if (!found)
    return NULL;
  if (found->track.generation != process->recording->generation &&
      !track_open(&found->track, process, *kit->handle, thread_record(process, thread)))
    return NULL;
  found->track.tid = thread->id;
  return found;
}

void thread_unbind(Process *process, Thread *thread, const Copy *own) {
  for (; thread->bindings; forget_first_binding(process, thread))
    if (thread->bindings->copy->has_stopped ? thread->bindings->copy == own
                                            : !thread->bindings->key)
      *thread->bindings->word = 0;
}

void thread_release(Process *process, Thread *thread) {
  // A program that starts a thread for each piece of work must not grow without end.
  enum { MOST_KEPT_APART = 64 };
  Recording *recording = process->recording;
  thread_unbind(process, thread, NULL);
  __atomic_store_n(map_find(&recording->threads, thread_pointer()), 0, __ATOMIC_RELEASE);
  note_own_name(process, thread);
  recording->thread_count--;
  recording->has_lost_main_thread |= thread->id == process->identity.pid;
  if (thread->record && ++recording->ended_count <= MOST_KEPT_APART)
    return;
  thread->next_idle = recording->idle_threads;
  recording->idle_threads = thread;
}

void thread_carry_over(Process *process, Thread *thread) {
  // Code that is running may use a word again without testing it, so it must not become null.
  for (const Binding *binding = thread->bindings; binding; binding = binding->next)
    if (!binding->copy->has_stopped && !binding->key)
      *binding->word &= ~(uintptr_t)BINDING_BIT;
  thread->blocks = (Map){0};
  thread->record = 0;
  services_carry_thread_over(process, thread);
  set_id(thread);
  uint64_t *slot = map_slot(&process->recording->threads, thread_pointer(), &process->heap);
  if (slot)
    *slot = (uintptr_t)thread;
  process->recording->thread_count = 1;
}
