// How many strings does each search compare?
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(comparisons);
INSTRUMENTOR_TABLE(searches, (magnitude comparisons), count);
INSTRUMENTOR_FILTER(pre_call, "callee_name == \"strcmp\"");
INSTRUMENTOR_FILTER(post_function, "name == \"find_or_add\"");
// Before the optimiser has inlined that function.
INSTRUMENTOR_OPTION(stage, "early");

static _Thread_local uint64_t compared;

void __instrumentor_pre_call(void) {
  compared++;
}

void __instrumentor_post_function(void) {
  searches(compared)->count++;
  compared = 0;
}
