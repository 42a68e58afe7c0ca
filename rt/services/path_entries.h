#ifndef RT_SERVICES_PATH_ENTRIES_H
#define RT_SERVICES_PATH_ENTRIES_H

#include "services/paths.h"

// The calling thread's stack, up to the program's function that has called the tool. Within a
// sample's callback, it is the stack that was interrupted.
void path_read_for_tool(Stack *stack, const KitTool *kit, const ToolThread *bound);
// The number of that stack's path, with the site as its last step unless that is null.
uint32_t path_number_here(const KitTool *kit, const ToolThread *bound,
                          const struct instrumentor_site *site);

#endif
