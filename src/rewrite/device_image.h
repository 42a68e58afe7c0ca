// The sites of GPU code, as bytes that the host can relocate and read.
#ifndef REWRITE_DEVICE_IMAGE_H
#define REWRITE_DEVICE_IMAGE_H

#include "rewrite/plan.h"

// Lays out a `struct device_image` and all that it points to. The state follows these bytes, and
// the header's size counts it.
Text device_image_build(const Plan *plan, const Run *run);

#endif
