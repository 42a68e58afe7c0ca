// Frames that are not a tool's own hooks' work, and so go to every tool that measures time.
#ifndef RT_SERVICES_ANNOUNCED_H
#define RT_SERVICES_ANNOUNCED_H

#include "services/frames.h"

typedef void FramesVisitor(Frames *frames, void *context);

// Visits the calling thread's frames for each such tool, as a hook would. It does nothing if the
// category is turned off, or while the process is dormant.
void announce(int32_t category, FramesVisitor *visit, void *context);
// The calling thread's record for the first tool that samples its stack, if the category is on.
// Null if there is none.
ToolThread *announce_to_stacks(int32_t category);
// Visits the calling thread's record for each tool that measures time, and is recording now.
void announce_to_tools(int32_t category, void (*visit)(ToolThread *thread, void *context),
                       void *context);
// For a wait of OpenMP's, which ends within the function that begins it.
void announce_wait(const char *name);
// The same, but only for the tools that sample the stack.
void announce_wait_to_stacks(const char *name);

#endif
