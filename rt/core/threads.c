// The threads that record calls, and the starting and stopping of them all.
#include "core/calls.h"

#include "core/clock.h"
#include "core/memory.h"
#include "core/regions.h"
#include "core/result.h"
#include "core/settings.h"
#include "core/tool.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

bool is_recording;
_Thread_local Thread *current_thread;

static Thread *threads;
static pthread_key_t thread_end;
static bool has_ended;
// Calls that no thread could count.
static uint64_t lost;

static Thread *first_thread(void) {
  return __atomic_load_n(&threads, __ATOMIC_ACQUIRE);
}

static Thread *add_thread(void) {
  size_t buffer_size = setting_number(SETTING_BUFFER_SIZE_KB) << 10;
  size_t size = buffer_size + MOST_FRAMES * sizeof(Frame) + sizeof(Thread);
  char *memory = memory_map(size);
  if (!memory)
    return NULL;
  Thread *thread = (Thread *)(memory + buffer_size);
  *thread = (Thread){.frames = (Frame *)(thread + 1),
                     .buffer = memory,
                     .buffer_size = buffer_size,
                     .is_taken = true,
                     .next = first_thread()};
  frames_reset(thread);
  while (!__atomic_compare_exchange_n(&threads, &thread->next, thread, false, __ATOMIC_RELEASE,
                                      __ATOMIC_RELAXED))
    continue;
  return thread;
}

__attribute__((noinline)) Thread *thread_acquire(uintptr_t stack) {
  // The functions that this calls may be the program's own, and so call hooks.
  static _Thread_local bool is_acquiring;
  Thread *thread = NULL;
  if (!is_acquiring) {
    int error = errno;
    is_acquiring = true;
    thread = first_thread();
    while (thread && __atomic_exchange_n(&thread->is_taken, true, __ATOMIC_ACQUIRE))
      thread = thread->next;
    thread = thread ? thread : add_thread();
    if (thread) {
      thread->id = (uint32_t)gettid();
      thread->hook_stack = stack;
      pthread_setspecific(thread_end, thread);
      current_thread = thread;
    }
    is_acquiring = false;
    errno = error;
  }
  if (!thread)
    __atomic_fetch_add(&lost, 1, __ATOMIC_RELAXED);
  return thread;
}

// pthread_exit leaves calls open.
static void release(void *value) {
  Thread *thread = value;
  if (!process_lock())
    return;
  thread->hook_stack = UINTPTR_MAX;
  if (is_recording)
    frames_close_all(thread);
  frames_reset(thread);
  current_thread = NULL;
  thread->hook_stack = 0;
  __atomic_store_n(&thread->is_taken, false, __ATOMIC_RELEASE);
  process_unlock();
}

static void doze(void) {
  nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

// A hook marks its thread and then looks at the flag, with no fence, which would cost more than
// the rest of it. The first pause lets such a mark arrive.
static void quiesce(void) {
  enum { MOST_PAUSES = 200 };
  __atomic_store_n(&is_recording, false, __ATOMIC_SEQ_CST);
  int pauses = 0;
  for (const Thread *thread = first_thread(); thread; thread = thread->next)
    while (thread != current_thread && pauses < MOST_PAUSES &&
           (!pauses || __atomic_load_n(&thread->hook_stack, __ATOMIC_ACQUIRE))) {
      doze();
      pauses++;
    }
}

static void forget_records(Thread *thread) {
  memory_clear(thread->buffer, thread->buffer_size);
  thread->used = thread->promised = thread->dropped = 0;
}

static void drain_threads(void) {
  quiesce();
  for (Thread *thread = first_thread(); thread; thread = thread->next)
    frames_close_all(thread);
  clock_calibrate();
  for (Thread *thread = first_thread(); thread; thread = thread->next) {
    tool_drain_thread(thread);
    result_count_dropped(thread->dropped);
    forget_records(thread);
  }
  result_count_dropped(__atomic_exchange_n(&lost, 0, __ATOMIC_RELAXED));
}

void recording_start(void) {
  for (Thread *thread = first_thread(); thread; thread = thread->next)
    frames_reset(thread);
  frames_configure();
  if (setting_number(SETTING_ATTACH))
    result_next_window();
  __atomic_store_n(&is_recording, true, __ATOMIC_RELEASE);
}

const char *recording_stop(void) {
  drain_threads();
  return result_write();
}

void recorder_start(void) {
  clock_start(setting_number(SETTING_TRACE_DELAY) || setting_number(SETTING_TRACE_DURATION));
  pthread_key_create(&thread_end, release);
  if (setting_number(SETTING_ATTACH))
    attach_listen();
  else
    recording_start();
}

void recorder_stop(void) {
  attach_close();
  regions_warn_if_none_ran();
  pthread_key_delete(thread_end);
  has_ended = true;
}

bool recorder_drain(void) {
  if (!is_recording)
    return false;
  drain_threads();
  // An exec may fail, and the program go on.
  for (Thread *thread = first_thread(); thread && !has_ended; thread = thread->next)
    frames_reopen_all(thread);
  __atomic_store_n(&is_recording, !has_ended, __ATOMIC_RELEASE);
  return true;
}

// Only the thread that forked lives on. A child of an attached program starts dormant.
void recorder_forget_parent(void) {
  lost = 0;
  for (Thread *thread = first_thread(); thread; thread = thread->next) {
    forget_records(thread);
    if (thread != current_thread) {
      frames_reset(thread);
      thread->hook_stack = 0;
      thread->is_taken = false;
    }
  }
  if (setting_number(SETTING_ATTACH)) {
    is_recording = false;
    attach_listen_in_child();
  }
  if (current_thread)
    current_thread->id = (uint32_t)gettid();
  if (current_thread && is_recording)
    frames_reopen_all(current_thread);
}
