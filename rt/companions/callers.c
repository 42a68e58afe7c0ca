// The hooks that the rewriter adds beside a tool that uses instrumentor_callers.
#include "services/callers.h"
#include "companions/own_thread.h"

INSTRUMENTOR_OPTION(exit_on_unwind, true);

void __instrumentor_pre_function(int64_t *memo) {
  ToolThread *thread = own_thread();
  if (!thread)
    return;
  memcpy(memo, &thread->callers, sizeof *memo);
  // A function that was inlined after it got this hook has its caller's frame and return address.
  uint32_t frame = (uint32_t)(uintptr_t)__builtin_frame_address(0);
  if (frame == thread->callers.frame)
    return;
  uintptr_t address = (uintptr_t)__builtin_return_address(0);
  RecentCall known = *recent_call(thread, address);
  thread->callers.path =
      LIKELY(known.key == call_key(&__instrumentor_core_pages, address) &&
             known.caller == thread->callers.path)
          ? known.path
          : __instrumentor_core_follow_call(&__instrumentor_this_tool, thread, address);
  thread->callers.frame = frame;
}

void __instrumentor_post_function(const int64_t *memo) {
  ToolThread *thread = *memo ? own_thread() : NULL;
  if (thread)
    memcpy(&thread->callers, memo, sizeof *memo);
}
