// Finds the most bytes that the main thread's local variables ever took at once, and where.
//
//   instrumentor cc --runtime stack_high_water.c app.c -o app
#include <stdint.h>
#include <stdio.h>

enum { DEEPEST = 1 << 14 };

static _Thread_local struct {
  const char *function;
  int64_t bytes;
} frames[DEEPEST], peak = {"no function", 0};
static _Thread_local int depth;

void __instrumentor_pre_function(char *name) {
  if (++depth < DEEPEST) {
    frames[depth].function = name;
    frames[depth].bytes = frames[depth - 1].bytes;
  }
}

void __instrumentor_post_function(void) {
  depth--;
}

void __instrumentor_pre_alloca(int64_t size) {
  if (depth < DEEPEST && (frames[depth].bytes += size) > peak.bytes)
    peak = frames[depth];
}

__attribute__((destructor)) static void report(void) {
  fprintf(stderr, "stack high-water mark: %lld bytes, in %s\n", (long long)peak.bytes,
          peak.function);
}
