// Prints every load and store, with its place in the source.
//
//   instrumentor cc --runtime access_trace.c -g app.c -o app
#include <errno.h>
#include <instrumentor/runtime.h>
#include <stdio.h>

__attribute__((noinline)) static void print(const char *verb, void *pointer, int64_t size,
                                            const struct instrumentor_site *site) {
  // The program may be about to read errno.
  int error = errno;
  fprintf(stderr, "%s %lld bytes at %p in %s, %s:%u\n", verb, (long long)size, pointer,
          site->function, site->file, site->line);
  errno = error;
}

void __instrumentor_pre_load(void *pointer, int64_t value_size,
                             const struct instrumentor_site *site) {
  print("read", pointer, value_size, site);
}

void __instrumentor_pre_store(void *pointer, int64_t value_size,
                              const struct instrumentor_site *site) {
  print("write", pointer, value_size, site);
}
