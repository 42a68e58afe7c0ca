// A timeline of the calls of each thread.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(trace);
INSTRUMENTOR_OPTION(gpu_enabled, false);
INSTRUMENTOR_TIMELINE();
