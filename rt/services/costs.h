// What timing a call costs, which is taken off the times of a result.
#ifndef RT_SERVICES_COSTS_H
#define RT_SERVICES_COSTS_H

#include "core/threads.h"

// Fills in the costs of the tool's record. `model` is the calling thread's, and stays as it is.
void costs_measure(const KitTool *kit, const ToolThread *model);

#endif
