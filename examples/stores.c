// Counts the stores of each line, on any number of threads and in GPU kernels.
//
//   instrumentor cc --runtime stores.c -O2 -g app.c -o app && ./app && instrumentor report
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(stores, writes, bytes);
INSTRUMENTOR_FILTER(pre_store, "site.object != \"stack\"");
INSTRUMENTOR_OPTION(function_exclude_regex, "^test_");

void __instrumentor_pre_store(int64_t value_size, const struct instrumentor_site *site) {
  instrumentor_count(site, writes, 1);
  instrumentor_count(site, bytes, value_size);
}
