// Finds the heap blocks that were never freed, by the line that made them.
//
//   instrumentor cc --runtime leak_finder.c -g app.c -o app && ./app && instrumentor report
#include <instrumentor/tool.h>
#include <string.h>

INSTRUMENTOR_TOOL(leaks, bytes, blocks);
INSTRUMENTOR_FILTER(pre_call, "callee_name == \"free\"");
INSTRUMENTOR_FILTER(post_call, "callee_name.matches(\"^(malloc|calloc|realloc)$\")");

// Both are by the block's address.
static struct instrumentor_map sizes, sites;

static size_t parameter(void *parameters, int32_t count, int32_t index) {
  return index < count ? *(const size_t *)getValuePackEntry(parameters, count, index, NULL) : 1;
}

// Once the block is freed, another thread may get its address.
void __instrumentor_pre_call(int32_t num_parameters, void *parameters) {
  instrumentor_map_put(&sizes, parameter(parameters, num_parameters, 0), 0);
}

void __instrumentor_post_call(char *callee_name, int64_t return_value, int32_t num_parameters,
                              void *parameters, const struct instrumentor_site *site) {
  size_t first = parameter(parameters, num_parameters, 0),
         second = parameter(parameters, num_parameters, 1);
  bool resizes = strcmp(callee_name, "realloc") == 0;
  if (resizes && (return_value || !second))
    instrumentor_map_put(&sizes, first, 0);
  if (return_value) {
    instrumentor_map_put(&sizes, return_value, resizes ? second : first * second);
    instrumentor_map_put(&sites, return_value, (uintptr_t)site);
  }
}

static void count_leak(uint64_t address, uint64_t size, void *unused) {
  (void)unused;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const struct instrumentor_site *site = (const void *)instrumentor_map_get(&sites, address);
  instrumentor_count(site, bytes, size);
  instrumentor_count(site, blocks, 1);
}

INSTRUMENTOR_ON_PROCESS_END {
  instrumentor_map_visit(&sizes, count_leak, NULL);
}
