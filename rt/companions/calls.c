// The hooks that the rewriter adds beside a tool's own, if the tool needs the call stack.
#include "abi/store.h"
#include "core/entry.h"

INSTRUMENTOR_OPTION(exit_on_unwind, true);
INSTRUMENTOR_FILTER(post_call, "callee_name.matches(\"^_*(sig)?setjmp$\")");

extern __attribute__((visibility("hidden"))) KitPages __instrumentor_core_pages;

// The tool is a constant, so only a tool that reads the clock pays for a test, of one byte.
__attribute__((always_inline)) static inline bool is_awake(void) {
  const volatile char *is_dormant =
      &__instrumentor_core_pages.gate[offsetof(StoreHeader, is_dormant)];
  return !shape_reads_clock(__instrumentor_this_tool.shape) ||
         __builtin_expect(!*is_dormant, false);
}

void __instrumentor_pre_function(const struct instrumentor_site *site) {
  if (is_awake())
    __instrumentor_core_enter(__INSTRUMENTOR_SELF, site);
}

// Strings are shared within a module, so this is the very pointer that the entry's site holds.
void __instrumentor_post_function(char *name) {
  if (is_awake())
    __instrumentor_core_leave(__INSTRUMENTOR_SELF, name);
}

void __instrumentor_post_call(void) {
  if (is_awake())
    __instrumentor_core_land(__INSTRUMENTOR_SELF);
}
