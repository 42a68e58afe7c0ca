// A timeline for each thread. A call is stored once, whole, when it ends, so that a full buffer
// never leaves half of one.
#include "core/calls.h"
#include "core/clock.h"
#include "core/result.h"
#include "core/settings.h"
#include "core/system.h"
#include "core/tool.h"

const Tool tool = {.name = "trace", .records_key = "traceEvents", .follows_calls = true};

typedef struct {
  const Function *function;
  uint64_t start, end;
  uint32_t thread_id;
} Call;

// `used` is the position of the next call, and `promised` counts the calls that were let in.
static uint64_t capacity_of(const Thread *thread) {
  return thread->buffer_size / sizeof(Call);
}

// Promising a place at entry keeps the outer calls, which end last.
__attribute__((always_inline)) bool tool_open_call(Thread *thread, Frame *frame, bool is_new) {
  (void)frame, (void)is_new;
  if (thread->promised >= capacity_of(thread)) {
    if (setting_number(SETTING_FILL_POLICY) == FILL_DISCARD)
      return false;
    thread->dropped++;
  }
  thread->promised++;
  return true;
}

__attribute__((always_inline)) void tool_close_call(Thread *thread, const Frame *frame,
                                                    uint64_t end) {
  ((Call *)thread->buffer)[thread->used] = (Call){frame->function, frame->start, end, thread->id};
  thread->used = thread->used + 1 == capacity_of(thread) ? 0 : thread->used + 1;
}

void tool_drain_thread(const Thread *thread) {
  uint64_t capacity = capacity_of(thread), process = (uint64_t)system_getpid();
  uint64_t count = thread->promised < capacity ? thread->promised : capacity;
  for (uint64_t i = 0; i < count; i++) {
    const Call *call = (Call *)thread->buffer + (thread->used + capacity - count + i) % capacity;
    if (!call->function)
      continue;
    uint64_t start = clock_instant_ns(call->start);
    record_begin();
    record_string("ph", "X");
    record_string("name", call->function->name);
    record_number("pid", process);
    record_number("tid", call->thread_id);
    record_thousandths("ts", start);
    record_thousandths("dur", clock_instant_ns(call->end) - start);
    record_end();
  }
}
