// How often each line and function ran.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(coverage, count, calls);
INSTRUMENTOR_COVERAGE(count);
// The counts are about the source, so they are taken before the optimiser changes it.
INSTRUMENTOR_OPTION(stage, "early");
INSTRUMENTOR_FILTER(post_call, "!is_intrinsic");

void __instrumentor_pre_function(const struct instrumentor_site *site) {
  instrumentor_count(site, calls, 1);
  instrumentor_count_lines(site, count);
}

void __instrumentor_pre_basic_block(const struct instrumentor_site *site) {
  instrumentor_count_lines(site, count);
}

// A call may throw or exit, so the lines after it are counted by themselves.
void __instrumentor_post_call(const struct instrumentor_site *site) {
  instrumentor_count_lines(site, count);
}
