// The path of a thread's open calls, which a companion keeps up as functions begin and end. Each
// step is a return address, so these are paths like those from the stack.
#ifndef RT_SERVICES_CALLERS_H
#define RT_SERVICES_CALLERS_H

#include "services/state.h"

enum { RECENT_CALL_BITS = 12 };

typedef struct RecentCall {
  // The return address plus the salt.
  uintptr_t key;
  uint32_t caller, path;
} RecentCall;

static inline uintptr_t call_key(const KitPages *pages, uintptr_t return_address) {
  return return_address + (uintptr_t)kit_header(pages)->salt;
}

static inline RecentCall *recent_call(const ToolThread *thread, uintptr_t return_address) {
  uint64_t hash = (return_address + thread->callers.path * UINT64_C(0x10001)) * GOLDEN_RATIO;
  return &tool_services(thread)->recent_calls[hash >> (64 - RECENT_CALL_BITS)];
}

#endif
