// The recorder for tools that follow calls. It keeps each thread's stack true through exceptions,
// longjmp and signals, applies the settings, and tells the tool of each call to record.
#ifndef RT_CORE_CALLS_H
#define RT_CORE_CALLS_H

#include <instrumentor/runtime.h>
#include <stdbool.h>

// A copy of what a site says, which outlives its library.
typedef struct {
  const char *name, *file;
  uint32_t line;
  bool is_selected;
} Function;

typedef enum {
  // The settings leave it out, though perhaps not its callees.
  FRAME_UNSEEN,
  FRAME_RECORDED,
  // There was no room for it, so there is none for its callees.
  FRAME_DROPPED,
} FrameState;

typedef struct {
  // The name as the hooks get it, and the stack pointer, tell which call an exit belongs to.
  const char *name;
  uintptr_t stack;
  const Function *function;
  uint64_t start, callee_ticks;
  // The tool's own. It starts as the caller's.
  void *record;
  // Counted from the outermost selected function; 0 outside of it.
  uint32_t depth;
  FrameState state;
} Frame;

// When a thread ends, the next new one takes this over, with what it holds.
typedef struct Thread {
  Frame *top, *frames;
  // The stack pointer of the hook that is running, or 0.
  uintptr_t hook_stack;
  // Zeroed storage of BUFFER_SIZE_KB, and two counts, all for the tool.
  void *buffer;
  size_t buffer_size;
  uint64_t used, promised;
  uint64_t dropped;
  // The last call that began on a signal stack above its caller. It may have ended since.
  Frame *handler;
  // Calls deeper than `frames` can hold.
  uint64_t excess;
  uint32_t id;
  bool is_taken;
  struct Thread *next;
} Thread;

// The tool defines these. A call that goes on after a drain or a fork is opened again, with
// `is_new` false. Opening returns false if there is no room.
bool tool_open_call(Thread *thread, Frame *frame, bool is_new);
void tool_close_call(Thread *thread, const Frame *frame, uint64_t end);
void tool_drain_thread(const Thread *thread);

// Between frames.c, which follows one thread, and threads.c, which manages them all.

#ifdef __x86_64__
// Callers then keep their values in registers, which makes a dormant hook nearly free.
#define RARELY_CALLED __attribute__((noinline, not_tail_called, preserve_most))
#else
#define RARELY_CALLED __attribute__((noinline, not_tail_called))
#endif

enum { MOST_FRAMES = 1 << 20 };

extern bool is_recording;
extern _Thread_local Thread *current_thread;

// Null if there is no memory. The thread is marked as inside a hook at `stack`.
Thread *thread_acquire(uintptr_t stack);

void frames_configure(void);
void frames_reset(Thread *thread);
// Closes the open calls and leaves them on the stack, from where they can be opened again.
void frames_close_all(Thread *thread);
void frames_reopen_all(Thread *thread);

// For attach.c, under the process's lock. Stopping returns the result's path, or null.
void recording_start(void);
const char *recording_stop(void);

void attach_listen(void);
void attach_listen_in_child(void);
void attach_close(void);

#endif
