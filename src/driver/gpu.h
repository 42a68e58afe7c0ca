// The jobs of sources that have device code: HIP, CUDA and OpenMP's target regions.
#ifndef DRIVER_GPU_H
#define DRIVER_GPU_H

#include "driver/jobs.h"
#include "offload/offload.h"
#include "recipe/recipe.h"

// Refuses, by name, the ways of offloading whose GPU code cannot be followed.
void gpu_refuse_unsupported(const JobList *list, const Recipe *recipe);
// The result's `api` is null unless the jobs compile both the host's code and a device's.
Offload gpu_offload_of(const JobList *list);
bool gpu_job_is_device(const Job *job);
bool gpu_job_is_host(const Job *job);
// Whether it only turns the host's OpenMP source into IR, which later jobs read.
bool gpu_job_only_parses(const Job *job);
// Whether the link takes a file that the driver writes itself, and not under -###.
bool gpu_link_needs_driver(const JobList *list);

#endif
