#include "counts.h"

// SanitizerCoverage sees only these sizes.
static int is_common(int64_t size) {
  return size == 1 || size == 2 || size == 4 || size == 8 || size == 16;
}

void __instrumentor_pre_load(int64_t value_size) {
  loads_or_entries += is_common(value_size);
}

void __instrumentor_pre_store(int64_t value_size) {
  stores_or_exits += is_common(value_size);
}
