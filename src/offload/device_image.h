// The sites of GPU code, as bytes that the host can relocate and read.
#ifndef OFFLOAD_DEVICE_IMAGE_H
#define OFFLOAD_DEVICE_IMAGE_H

#include "plan/plan.h"

typedef struct {
  const char *module_name;
  Text table, kernel_names;
  size_t counter_count;
  bool has_findings;
} DeviceCounts;

// Lays out a `struct device_image` and all that it points to. The state follows these bytes, and
// the header's size counts it.
Text device_image_build(const Plan *plan, const Run *run);
// The same for a count table, which the counters follow. With an empty table, the host does
// nothing.
// The findings come after the counters.
Text device_image_of_counts(const DeviceCounts *counts);

#endif
