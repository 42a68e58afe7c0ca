// Calls and time for each call path. Each thread grows a tree of its own, so nothing is shared.
#include "abi/result_format.h"
#include "core/calls.h"
#include "core/clock.h"
#include "core/result.h"
#include "core/tool.h"

const Tool tool = {.name = "profile", .records_key = "records", .follows_calls = true};

typedef struct Path {
  const Function *function;
  struct Path *caller, *first_callee, *next;
  uint64_t calls, inclusive_ticks, self_ticks;
  // Past the deepest path, a call can be inside another of the same path.
  uint32_t depth, open_calls;
} Path;

// The buffer's first path is the root.
static Path *root_of(const Thread *thread) {
  return thread->buffer;
}

// The path moves to the front of its list, where the next call is likely to look for it.
__attribute__((noinline)) static Path *find_or_add(Thread *thread, Path *caller,
                                                   const Function *function) {
  Path **link = &caller->first_callee;
  while (*link && (*link)->function != function)
    link = &(*link)->next;
  Path *path = *link;
  if (path) {
    *link = path->next;
  } else if ((thread->used + 2) * sizeof(Path) <= thread->buffer_size) {
    path = root_of(thread) + ++thread->used;
    *path = (Path){.function = function, .caller = caller, .depth = caller->depth + 1};
  } else {
    return NULL;
  }
  path->next = caller->first_callee;
  caller->first_callee = path;
  return path;
}

__attribute__((always_inline)) bool tool_open_call(Thread *thread, Frame *frame, bool is_new) {
  Path *caller = frame->record ? frame->record : root_of(thread);
  if (caller->depth > RESULT_DEEPEST_PATH)
    caller = caller->caller;
  Path *path = caller->first_callee;
  if (!path || path->function != frame->function)
    path = find_or_add(thread, caller, frame->function);
  if (!path)
    return false;
  path->calls += is_new;
  path->open_calls++;
  frame->record = path;
  return true;
}

__attribute__((always_inline)) void tool_close_call(Thread *thread, const Frame *frame,
                                                    uint64_t end) {
  (void)thread;
  Path *path = frame->record;
  path->self_ticks += end - frame->start - frame->callee_ticks;
  if (--path->open_calls == 0)
    path->inclusive_ticks += end - frame->start;
}

static const Path *next_in_pre_order(const Path *path) {
  if (path->first_callee)
    return path->first_callee;
  while (path && !path->next)
    path = path->caller;
  return path ? path->next : NULL;
}

void tool_drain_thread(const Thread *thread) {
  for (const Path *path = root_of(thread)->first_callee; path; path = next_in_pre_order(path)) {
    record_begin();
    record_number("depth", path->depth);
    record_place(path->function->name, path->function->file, path->function->line);
    record_number("calls", path->calls);
    record_number("inclusive_ns", clock_duration_ns(path->inclusive_ticks));
    record_number("self_ns", clock_duration_ns(path->self_ticks));
    record_end();
  }
}
