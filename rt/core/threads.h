// The threads that have run instrumented code, and what each has been given. Once many have ended,
// each that ends hands all of it on to the next new one. Unless it says otherwise, all of this
// needs the lock.
#ifndef RT_CORE_THREADS_H
#define RT_CORE_THREADS_H

#include "core/track.h"

// What a thread has for one tool. Its address has BINDING_BIT.
typedef struct ToolThread {
  // The tool's own. <instrumentor/tool.h> reads this member.
  void *state;
  // The thread pointer.
  uintptr_t owner;
  // See services/callers.h. <instrumentor/tool.h> reads the path too.
  struct {
    uint32_t path, frame;
  } callers;
  Track track;
  struct ToolThread *next;
  struct Thread *thread;
  const Tool *tool;
  size_t state_size;
  // The tool has been told of this thread.
  bool has_started;
  bool is_told_of_samples;
} ToolThread;

typedef struct Thread {
  struct Thread *next_idle;
  uint32_t id;
  ToolThread *tools;
  // From modules to their blocks.
  Map blocks;
  // The thread-local words that point to any of this.
  struct Binding *bindings;
  // The last copy that was asked to tell of this thread's end.
  const Copy *notifier;
  bool is_ending;
  // 0 until it is needed.
  Ref record;
} Thread;

// A salt lies above all addresses, and is never 0.
enum { CACHE_SALT_SHIFT = 48 };
static inline uint64_t cache_salt(uint32_t epoch) {
  return (uint64_t)(epoch % UINT16_MAX + 1) << CACHE_SALT_SHIFT;
}

// The calling thread. The first is null if it is unknown, and needs no lock. The second adds it,
// and is null if there is no memory.
static inline Thread *thread_find(const Process *process) {
  return map_pointer(map_find(&process->recording->threads, thread_pointer()));
}
Thread *thread_acquire(Process *process);
// Its record in the store, which is added if need be. 0 if there is no room, or the store is
// shared.
Ref thread_record(Process *process, Thread *thread);
// Brings the names of the running threads up to date.
void threads_note_names(Process *process);
// Points a word in the copy's thread-local storage to `target`, until the thread ends.
void thread_bind(Thread *thread, const Copy *copy, uintptr_t *word, void *target);
// Gives the thread its slot of a module's cache until it ends, unless another thread has it.
void thread_enter_cache(Thread *thread, const Copy *copy, KitCache *cache, uint64_t *counters);
// Null if there is no room.
ToolThread *thread_for_tool(Thread *thread, Process *process, const KitTool *kit);
// The calling thread has ended, and its calls are closed.
void thread_release(Process *process, Thread *thread);
// Makes the calling thread's words null, where they still exist.
void thread_unbind(Process *process, Thread *thread, const Copy *own);
// The calling thread, the only one left, goes on in the new recording.
void thread_carry_over(Process *process, Thread *thread);

#endif
