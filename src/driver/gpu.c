#include "driver/gpu.h"

#include "support/diagnostic.h"

static bool is_of_openmp(const Job *job) {
  return job_has_prefix(job, "--offload-targets=") ||
         strings_contain(job, "-fopenmp-is-target-device");
}

bool gpu_job_is_device(const Job *job) {
  return strings_contain(job, "-fcuda-is-device") ||
         strings_contain(job, "-fopenmp-is-target-device");
}

bool gpu_job_is_host(const Job *job) {
  return !gpu_job_is_device(job) &&
         (strings_contain(job, "-fcuda-include-gpubinary") || is_of_openmp(job) ||
          (job_value(job, "-aux-triple") &&
           (strings_contain(job, "-fgpu-rdc") || job_has_prefix(job, "-fembed-offload-object="))));
}

bool gpu_job_only_parses(const Job *job) {
  return gpu_job_is_host(job) && is_of_openmp(job) && strings_contain(job, "-disable-llvm-passes");
}

static const char *unsupported_feature(const Job *job) {
  const char *triple = job_value(job, "-triple");
  if (strings_contain(job, "-fsycl-is-device"))
    return "SYCL (-fsycl)";
  if (gpu_job_is_device(job) && triple && string_starts_with(triple, "spirv"))
    return "SPIR-V device code (--offload-arch=amdgcnspirv)";
  return NULL;
}

void gpu_refuse_unsupported(const JobList *list, const Recipe *recipe) {
  FOR_EACH (job, &list->jobs)
    if (recipe_may_instrument_gpu(recipe) && unsupported_feature(job))
      fatal("%s is not supported\nBuild without it, or instrument only the host with a config that "
            "holds\n{\"configuration\": {\"gpu_enabled\": false}}",
            unsupported_feature(job));
}

bool gpu_link_needs_driver(const JobList *list) {
  FOR_EACH (job, &list->jobs)
    FOR_EACH (word, job)
      if (string_ends_with(*word, ".mcin"))
        return true;
  return false;
}

Offload gpu_offload_of(const JobList *list) {
  Offload offload = {0};
  bool has_device = false;
  FOR_EACH (job, &list->jobs) {
    has_device |= gpu_job_is_device(job) && !unsupported_feature(job);
    if (!gpu_job_is_host(job))
      continue;
    const char *device = job_value(job, "-aux-triple");
    offload.api = !device ? "omp" : string_starts_with(device, "nvptx") ? "cuda" : "hip";
    offload.is_linked_later = !strings_contain(job, "-fcuda-include-gpubinary");
  }
  return has_device ? offload : (Offload){0};
}
