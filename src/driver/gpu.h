// The jobs of HIP and CUDA sources.
#ifndef DRIVER_GPU_H
#define DRIVER_GPU_H

#include "driver/jobs.h"
#include "recipe/recipe.h"

// Refuses, by name, the ways of offloading whose GPU code cannot be followed.
void gpu_refuse_unsupported(const JobList *list, const Recipe *recipe);
// "hip" or "cuda" if a host job embeds the code of the device jobs before it, else null.
const char *gpu_offload_api(const JobList *list);
bool gpu_job_is_device(const Job *job);
bool gpu_job_is_host(const Job *job);

#endif
