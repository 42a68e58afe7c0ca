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
typedef struct {
  void *pointer;
  // A block has the columns of the thread that got it, which tell it from another thread's at the
  // same address.
  const uint64_t *columns;
  bool is_freed;
  // The last free was of this block, and must be taken back if it was a realloc that fails.
  bool has_just_counted;
} Latest;

INSTRUMENTOR_THREAD_STATE(latest, Latest);

INSTRUMENTOR_ON_ALLOCATE {
  uint64_t *columns = instrumentor_counters_at(path);
  instrumentor_count_at(path, leaked_bytes, size);
  if (!is_new && latest()->has_just_counted) {
    instrumentor_count_at(path, temporary_allocations, -UINT64_C(1));
    latest()->is_freed = false;
  } else if (is_new && columns) {
    columns[allocations]++;
    columns[bytes] += size;
    *latest() = (Latest){.pointer = pointer, columns};
  }
}

INSTRUMENTOR_ON_FREE {
  Latest *last = latest();
  instrumentor_count_at(path, leaked_bytes, -(uint64_t)size);
  last->has_just_counted = last->pointer == pointer && !last->is_freed &&
                           last->columns == instrumentor_counters_at(path);
  last->is_freed |= last->has_just_counted;
  if (last->has_just_counted)
    instrumentor_count_at(path, temporary_allocations, 1);
}

INSTRUMENTOR_ON_LOST(lost_bytes) {
  instrumentor_count_at(path, lost_bytes, size);
  instrumentor_finding(NULL, "memory is lost");
}
#else
void __instrumentor_pre_unreachable(void) {}
#endif
