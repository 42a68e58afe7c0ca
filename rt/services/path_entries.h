#ifndef RT_SERVICES_PATH_ENTRIES_H
#define RT_SERVICES_PATH_ENTRIES_H

#include "services/paths.h"

// The calling thread's stack, up to the program's function that has called the tool. Within a
// sample's callback, it is the stack that was interrupted.
void path_read_for_tool(Stack *stack, const KitTool *kit, const ToolThread *bound);

#endif
