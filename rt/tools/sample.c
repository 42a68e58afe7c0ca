// Exact calls for each call path, and time from a timer, by line too.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(sample, calls, inclusive_ns, self_ns);
INSTRUMENTOR_OPTION(gpu_enabled, false);
INSTRUMENTOR_SAMPLE_CALLS();
