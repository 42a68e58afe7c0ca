// How often each line, function and branch ran.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(coverage, count, calls);
INSTRUMENTOR_COVERAGE(count);
// The counts are about the source, so they are taken before the optimiser changes it.
INSTRUMENTOR_OPTION(stage, "early");
// Clang repeats the line of each co_await in a function of its own.
INSTRUMENTOR_OPTION(function_exclude_regex, "\\.__await_suspend_wrapper__");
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

void __instrumentor_pre_edge(const struct instrumentor_site *site) {
  instrumentor_count_branch(site);
}
