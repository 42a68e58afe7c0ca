// One front-end job, run with the rewriter in its middle.
#ifndef DRIVER_COMPILATION_H
#define DRIVER_COMPILATION_H

#include "driver/jobs.h"
#include "offload/offload.h"
#include "recipe/needs.h"

// `offload` is null unless the job is part of a HIP or CUDA source. Returns the exit status.
int compilation_run(const Recipe *recipe, Needs needs, const Job *job, Offload *offload);
// For a job whose IR a later one optimises. It only gets what the runtimes need of the front end.
int compilation_parse(Needs needs, const Job *job);

#endif
