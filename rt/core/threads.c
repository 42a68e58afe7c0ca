#include "core/threads.h"

#include "core/text.h"

typedef struct Binding {
  struct Binding *next;
  const Copy *copy;
  uintptr_t *word;
} Binding;

// Unlike the thread's id, this stays the same in a forked child.
static uint64_t own_key(void) {
  return (uintptr_t)__builtin_thread_pointer();
}

Thread *thread_find(const Process *process) {
  return map_pointer(map_slot(&process->recording->threads, own_key(), NULL));
}

static void forget_first_binding(Process *process, Thread *thread) {
  Binding *binding = thread->bindings;
  thread->bindings = binding->next;
  heap_free(&process->heap, binding);
}

static void set_id(Thread *thread) {
  thread->id = (uint32_t)SYSTEM(SYS_gettid);
  for (ToolThread *each = thread->tools; each; each = each->next)
    each->frames.track.tid = thread->id;
}

static void begin_life(Process *process, Thread *thread) {
  while (thread->bindings)
    forget_first_binding(process, thread);
  thread->watcher = NULL;
  thread->is_ending = false;
  for (ToolThread *each = thread->tools; each; each = each->next) {
    each->has_started = false;
    memset(each->state, 0, each->state_size);
  }
  set_id(thread);
}

Thread *thread_acquire(Process *process) {
  Recording *recording = process->recording;
  uint64_t *slot = map_slot(&recording->threads, own_key(), &process->heap);
  Thread *thread = map_pointer(slot);
  // A thread may have ended unseen, and left its thread pointer to this one. A vfork child has
  // another id too, but is still its parent's thread.
  if (thread && thread->id != (uint32_t)SYSTEM(SYS_gettid) &&
      (uint64_t)SYSTEM(SYS_getpid) == process->identity.pid)
    begin_life(process, thread);
  if (thread || !slot)
    return thread;
  thread = recording->idle_threads ? recording->idle_threads
                                   : heap_allocate(&process->heap, sizeof *thread);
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
    *binding = (Binding){thread->bindings, copy, word};
    thread->bindings = binding;
  }
  *word = (uintptr_t)target;
}

static ToolThread *add_tool(Thread *thread, Process *process, const KitTool *kit) {
  char *memory = heap_allocate(&process->heap, BINDING_BIT + sizeof(ToolThread));
  void *state = heap_allocate(&process->heap, kit->thread_state_size);
  if (!memory || !state)
    return NULL;
  ToolThread *added = (ToolThread *)(memory + BINDING_BIT);
  *added = (ToolThread){.state = state,
                        .state_size = kit->thread_state_size,
                        .next = thread->tools,
                        .tool = *kit->handle};
  return thread->tools = added;
}

ToolThread *thread_for_tool(Thread *thread, Process *process, const KitTool *kit) {
  ToolThread *found = thread->tools;
  while (found && (found->tool != *kit->handle || found->state_size != kit->thread_state_size))
    found = found->next;
  found = found ? found : add_tool(thread, process, kit);
  if (!found)
    return NULL;
  Frames *frames = &found->frames;
  if (frames->track.generation != process->recording->generation &&
      !track_open(&frames->track, process, *kit->handle))
    return NULL;
  frames->track.tid = thread->id;
  return frames->bottom || frames_start(frames) ? found : NULL;
}

void thread_unbind(Process *process, Thread *thread, const Copy *own) {
  for (; thread->bindings; forget_first_binding(process, thread))
    if (!thread->bindings->copy->has_stopped || thread->bindings->copy == own)
      *thread->bindings->word = 0;
}

void thread_release(Process *process, Thread *thread) {
  Recording *recording = process->recording;
  thread_unbind(process, thread, NULL);
  __atomic_store_n(map_slot(&recording->threads, own_key(), NULL), 0, __ATOMIC_RELEASE);
  thread->next_idle = recording->idle_threads;
  recording->idle_threads = thread;
  recording->thread_count--;
}

void thread_carry_over(Process *process, Thread *thread) {
  // Code that is running may use a word again without testing it, so it must not become null.
  for (const Binding *binding = thread->bindings; binding; binding = binding->next)
    if (!binding->copy->has_stopped)
      *binding->word &= ~(uintptr_t)BINDING_BIT;
  thread->blocks = (Map){0};
  set_id(thread);
  uint64_t *slot = map_slot(&process->recording->threads, own_key(), &process->heap);
  if (slot)
    *slot = (uintptr_t)thread;
  process->recording->thread_count = 1;
}
