// Calls and time for each call path.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(profile, calls, inclusive_ns, self_ns);
INSTRUMENTOR_OPTION(gpu_enabled, false);
INSTRUMENTOR_TIME_CALLS();
