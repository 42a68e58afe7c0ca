// One front-end job, run with the rewriter in its middle.
#ifndef DRIVER_COMPILATION_H
#define DRIVER_COMPILATION_H

#include "driver/jobs.h"
#include "offload/offload.h"
#include "recipe/parts.h"

// `stages` has a bit for each Stage to instrument at. `offload` is null unless the job is part of a
// HIP or CUDA source. Returns the exit status.
int compilation_run(const Recipe *recipe, unsigned stages, const Job *job, Offload *offload);

#endif
