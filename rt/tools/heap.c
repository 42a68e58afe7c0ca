// Allocations, bytes, the peak, and what was never freed or is lost, for each call path and line.
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(heap, allocations, bytes, peak_bytes, leaked_bytes, lost_bytes,
                  temporary_allocations);
INSTRUMENTOR_WEIGHT(bytes);
INSTRUMENTOR_OPTION(gpu_enabled, false);

#if !INSTRUMENTOR_ON_GPU
// What is in use counts as leaked until it is freed, so the result is right however the process
// ends.
INSTRUMENTOR_LEVEL(leaked_bytes, peak_bytes, "live bytes");

// The last block that the thread has got.
INSTRUMENTOR_THREAD_STATE(latest, void *);

INSTRUMENTOR_ON_ALLOCATE {
  uint64_t *columns = instrumentor_counters_at(path);
  instrumentor_count_at(path, leaked_bytes, size);
  if (!is_new) {
    instrumentor_count_at(path, temporary_allocations, -(uint64_t)(*latest() == pointer));
  } else if (columns) {
    columns[allocations]++;
    columns[bytes] += size;
    *latest() = pointer;
  }
}

INSTRUMENTOR_ON_FREE {
  instrumentor_count_at(path, leaked_bytes, -(uint64_t)size);
  if (*latest() == pointer)
    instrumentor_count_at(path, temporary_allocations, 1);
}

INSTRUMENTOR_ON_LOST(lost_bytes) {
  instrumentor_count_at(path, lost_bytes, size);
  instrumentor_finding(NULL, "memory is lost");
}
#else
void __instrumentor_pre_unreachable(void) {}
#endif
