// Code from other releases of instrumentor in this process. Each release records by itself.
#ifndef RT_CORE_RELEASES_H
#define RT_CORE_RELEASES_H

#include "core/process.h"

// Warns of it, and notes whether it may write over our results. This must not have the lock.
void releases_look_for_others(Process *process);
// `where` is a file that has such code, or its result. It warns once, and needs the lock.
void releases_warn(Process *process, const char *where);

#endif
