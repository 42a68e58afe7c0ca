// Findings: printed the first time, and counted afterwards.
#ifndef RT_SERVICES_FINDINGS_H
#define RT_SERVICES_FINDINGS_H

#include "services/state.h"

// Where the recording keeps the tool's item with this key, in the present window. Null if there is
// no memory.
uint64_t *findings_slot_in_window(const ToolThread *thread, uint64_t key);
// Before an item is added to the holders or the traffic, this drops those of an earlier window. It
// needs the lock.
void findings_enter_window(const ToolThread *thread);

// The calling thread is about to release a lock, which it took in the call that returned to
// `taken_at`. Others have waited this long for it.
void findings_add_holder(ToolThread *thread, uintptr_t taken_at, uint64_t nanoseconds);

#endif
