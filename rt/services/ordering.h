// Tells tools of acquisitions and releases: those of atomics and of OpenMP, which a companion finds
// in the program's own code.
#ifndef RT_SERVICES_ORDERING_H
#define RT_SERVICES_ORDERING_H

#include "core/entry.h"
#include "services/state.h"

// `which` is ON_ACQUIRE or ON_RELEASE. A null thread is not told, nor one that is being told.
void ordering_tell(const KitTool *kit, ToolThread *thread, KitCallback which, uintptr_t object,
                   enum instrumentor_synchronisation kind);

#endif
