// Sampled time for each call path and line, and exact calls, at nearly native speed.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(time, calls, inclusive_ns, self_ns, calls_made);
INSTRUMENTOR_OPTION(gpu_enabled, false);

#if !INSTRUMENTOR_ON_GPU
INSTRUMENTOR_SAMPLE_STACKS();
INSTRUMENTOR_LABEL(callee);
INSTRUMENTOR_FILTER(pre_call, "!is_intrinsic && !callee_name.matches(\"^__instrumentor_\")");

void __instrumentor_pre_function(const struct instrumentor_site *site) {
  instrumentor_count(site, calls, 1);
}

void __instrumentor_pre_call(char *callee_name, int32_t category, char *kernel_name,
                             const struct instrumentor_site *site) {
  const char *callee = kernel_name ? kernel_name
                       : callee_name && *callee_name
                           ? instrumentor_callee_label(callee_name, category)
                           : INSTRUMENTOR_INDIRECT_CALLEE;
  instrumentor_count_as(site, calls_made, 1, callee);
  // A library's function has no hook of its own, so its calls are counted where they are made.
  if (category > INSTRUMENTOR_CATEGORY_NONE && category < INSTRUMENTOR_CATEGORY_LIBRARY)
    instrumentor_count_as(site, calls, 1, callee);
}

// A block takes a call of the C library, unless its size is a small constant.
INSTRUMENTOR_FILTER(pre_memory_block, "size > 512");

void __instrumentor_pre_memory_block(int32_t kind, const struct instrumentor_site *site) {
  instrumentor_count_as(site, calls_made, 1,
                        kind == INSTRUMENTOR_BLOCK_MEMCPY    ? "memcpy"
                        : kind == INSTRUMENTOR_BLOCK_MEMMOVE ? "memmove"
                                                             : "memset");
}
#else
void __instrumentor_pre_unreachable(void) {}
#endif
