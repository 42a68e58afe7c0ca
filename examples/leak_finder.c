// Lists the heap blocks that a single-threaded program never freed, by the line that made them.
//
//   instrumentor cc --config leak_finder.json -g app.c -o app
#include <instrumentor/runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1 << 16 };

typedef struct Block {
  uintptr_t address;
  size_t size;
  const struct instrumentor_site *site;
  struct Block *next;
} Block;

// The runtime's own calls are never instrumented, so it can use malloc.
static Block *buckets[BUCKETS];

static Block **find(uintptr_t address) {
  Block **link = &buckets[address / 16 % BUCKETS];
  while (*link && (*link)->address != address)
    link = &(*link)->next;
  return link;
}

static void forget(uintptr_t address) {
  Block **link = find(address), *block = *link;
  if (block)
    *link = block->next;
  free(block);
}

static void remember(uintptr_t address, size_t size, const struct instrumentor_site *site) {
  forget(address);
  Block *block = address ? malloc(sizeof *block) : NULL;
  if (block) {
    *block = (Block){address, size, site, NULL};
    *find(address) = block;
  }
}

__attribute__((noinline)) void __instrumentor_post_call(char *callee_name, int64_t return_value,
                                                        int32_t num_parameters, void *parameters,
                                                        const struct instrumentor_site *site) {
  size_t values[2] = {1, 1};
  for (int32_t i = 0; i < num_parameters && i < 2; i++)
    values[i] = *(const size_t *)getValuePackEntry(parameters, num_parameters, i, NULL);
  if (strcmp(callee_name, "free") == 0) {
    forget(values[0]);
  } else if (strcmp(callee_name, "realloc") != 0) {
    remember(return_value, values[0] * values[1], site);
  } else if (return_value || !values[1]) {
    forget(values[0]);
    remember(return_value, values[1], site);
  }
}

__attribute__((destructor(101))) static void report(void) {
  for (int i = 0; i < BUCKETS; i++)
    for (const Block *block = buckets[i]; block; block = block->next)
      fprintf(stderr, "%s:%u: leaked %zu bytes\n", block->site->file, block->site->line,
              block->size);
}
