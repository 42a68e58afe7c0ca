// The hooks that the rewriter adds beside a tool's own, if the tool needs the call path. It is
// built twice: with FOR_TIME, calls into libraries are frames too.
//
// The tool is a constant, so each test of its shape is gone once the hooks are inlined.
#include "abi/categories.h"
#include "core/entry.h"
#include "services/frames.h"
#include "services/processor.h"

INSTRUMENTOR_OPTION(exit_on_unwind, true);
// Each inlined pair of hooks on a call is four more blocks for the code generator.
INSTRUMENTOR_OPTION(max_inlined_calls, 256);
#if FOR_TIME
INSTRUMENTOR_FILTER(pre_call, "category != none");
INSTRUMENTOR_FILTER(post_call, "category != none && category != catch");
#else
INSTRUMENTOR_FILTER(pre_call, "category == jump || category == switch");
INSTRUMENTOR_FILTER(post_call, "category == jump || category == switch");
#endif

#define PAGES __instrumentor_core_pages
#define HAS(services) shape_has(__instrumentor_this_tool.shape, services)
#define INLINE __attribute__((always_inline)) static inline

extern __attribute__((visibility("hidden"))) KitPages PAGES;

INLINE bool is_awake(void) {
  return !FOR_TIME || kit_header(&PAGES)->is_dormant == false;
}

// Null unless this thread's frames can be used without the core, which reads the clock.
INLINE Frames *own_frames(void) {
  uintptr_t word = __instrumentor_this_thread;
  if (HAS(READS_CLOCK) || UNLIKELY(!(word & PAGES.binding_mask)))
    return NULL;
  return frames_of((ToolThread *)word); // NOLINT(performance-no-int-to-ptr)
}

// A signal handler's hooks may read and move the top, but leave it as it was.
INLINE Frame *volatile *top_of(Frames *frames) {
  return &frames->top;
}

// A function may have thousands of hooks, so each gets as little code as can be.
#define OUT_OF_LINE INSTRUMENTOR_SELDOM __attribute__((not_tail_called))

// Each copy of a function that is inlined after it got its hook has an address of its own.
OUT_OF_LINE __attribute__((nomerge)) uintptr_t address_of_hook(void) {
  // Without a side effect, two calls would be taken to give the same.
  volatile uintptr_t address = (uintptr_t)__builtin_return_address(0);
  return address;
}

void __instrumentor_pre_function(int64_t *memo, const struct instrumentor_site *site) {
  uintptr_t origin = HAS(RECORDS_FRAMES) ? (uintptr_t)__builtin_return_address(0) : 0, hook = 0,
            stack_frame = HAS(RECORDS_FRAMES) ? STACK_FRAME_HERE() : 0;
  Frames *frames = own_frames();
  if (LIKELY(frames)) {
    const Frame *top = *top_of(frames);
    if (HAS(RECORDS_FRAMES) && UNLIKELY(callee_is_inlined(top, stack_frame)))
      origin = hook = address_of_hook();
    Frame *frame =
        frames_known_callee(frames, top, site, origin, frame_key(site, kit_header(&PAGES)->salt));
    if (LIKELY(frame)) {
      if (HAS(USES_FRAME_ROWS)) {
        ++*(volatile uint64_t *)frame->calls;
        frame->stack_frame = stack_frame;
      }
      *top_of(frames) = frame;
      *memo = (int64_t)(Memo)frame;
      return;
    }
  }
  if (is_awake())
    *memo =
        (int64_t)__instrumentor_core_enter(__INSTRUMENTOR_SELF, site, origin, hook, stack_frame);
}

void __instrumentor_post_function(const int64_t *memo) {
  Frames *frames = own_frames();
  const Frame *top = frames ? *top_of(frames) : NULL;
  if (LIKELY(frames && (Memo)top == (Memo)*memo))
    *top_of(frames) = top->caller;
  else if (*memo && is_awake())
    __instrumentor_core_leave(__INSTRUMENTOR_SELF, (Memo)*memo);
}

INLINE bool is_control(int32_t category) {
  return !FOR_TIME || category >= FRAME_CATEGORY_LIMIT;
}

// The hook may be inlined or not, so the origin is told as that of a function is.
OUT_OF_LINE Memo enter_library(const char *name, int32_t category, uintptr_t return_address,
                               uintptr_t stack_frame) {
  return is_awake() ? __instrumentor_core_enter_library(
                          __INSTRUMENTOR_SELF, name, category, return_address,
                          (uintptr_t)__builtin_return_address(0), stack_frame)
                    : 0;
}

OUT_OF_LINE void leave_library(Memo memo) {
  if (is_awake())
    __instrumentor_core_leave(__INSTRUMENTOR_SELF, memo);
}

void __instrumentor_pre_call(char *callee_name, int32_t category, char *kernel_name,
                             int64_t *memo) {
  if (is_control(category) && is_awake())
    *memo = (int64_t)__instrumentor_core_before_transfer(__INSTRUMENTOR_SELF, category);
  else if (!is_control(category) && UNLIKELY(PAGES.categories >> category & 1))
    *memo = (int64_t)enter_library(
        kernel_name ? kernel_name : instrumentor_callee_label(callee_name, category), category,
        (uintptr_t)__builtin_return_address(0), STACK_FRAME_HERE());
}

void __instrumentor_post_call(int32_t category, const int64_t *memo) {
  if (LIKELY(!*memo))
    return;
  if (!is_control(category))
    leave_library((Memo)*memo);
  else if (is_awake())
    __instrumentor_core_after_transfer(__INSTRUMENTOR_SELF, (Memo)*memo);
}
