// The sites of GPU code, as bytes that the host can relocate and read.
#ifndef OFFLOAD_DEVICE_IMAGE_H
#define OFFLOAD_DEVICE_IMAGE_H

#include "plan/plan.h"

// Lays out a `struct device_image` and all that it points to. The state follows these bytes, and
// the header's size counts it.
Text device_image_build(const Plan *plan, const Run *run);
// The same for a count table, which the counters follow. With an empty table, the host does
// nothing.
Text device_image_of_counts(const Text *table, size_t counter_count);

#endif
