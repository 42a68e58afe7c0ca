// A complete tool: the config is read off the hook's name and parameters.
//
//   instrumentor cc --runtime count_stores.c -O2 app.c -o app
#include <stdint.h>
#include <stdio.h>

static long long stores, bytes;

void __instrumentor_pre_store(int64_t value_size) {
  stores++;
  bytes += value_size;
}

__attribute__((destructor)) static void report(void) {
  fprintf(stderr, "%lld stores wrote %lld bytes\n", stores, bytes);
}
