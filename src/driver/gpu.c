#include "driver/gpu.h"

#include "support/diagnostic.h"

bool gpu_job_is_device(const Job *job) {
  return strings_contain(job, "-fcuda-is-device");
}

bool gpu_job_is_host(const Job *job) {
  return strings_contain(job, "-fcuda-include-gpubinary");
}

static const char *unsupported_feature(const Job *job) {
  const char *triple = job_value(job, "-triple");
  if (strings_contain(job, "-fgpu-rdc"))
    return "-fgpu-rdc (relocatable device code)";
  if (strings_contain(job, "-fopenmp-is-target-device"))
    return "OpenMP offload (-fopenmp with --offload-arch or -fopenmp-targets)";
  if (strings_contain(job, "-fsycl-is-device"))
    return "SYCL (-fsycl)";
  if (gpu_job_is_device(job) && triple && string_starts_with(triple, "spirv"))
    return "SPIR-V device code (--offload-arch=amdgcnspirv)";
  if (job_has_prefix(job, "-fembed-offload-object="))
    return "device code that is linked later (embedded offload objects)";
  return NULL;
}

void gpu_refuse_unsupported(const JobList *list, const Recipe *recipe) {
  bool instruments_gpu = recipe_may_instrument_gpu(recipe);
  FOR_EACH (job, &list->jobs) {
    const char *feature = instruments_gpu ? unsupported_feature(job) : NULL;
    if (feature)
      fatal("%s is not supported\nBuild without it, or instrument only the host with a config that "
            "holds\n{\"configuration\": {\"gpu_enabled\": false}}",
            feature);
    // The driver writes this file itself, and not under -###.
    FOR_EACH (word, job)
      if (string_ends_with(*word, ".mcin"))
        fatal("compiling and linking in one command is not supported with -fgpu-rdc\n"
              "Compile with -c, and then link the objects.");
  }
}

const char *gpu_offload_api(const JobList *list) {
  FOR_EACH (job, &list->jobs) {
    const char *device = gpu_job_is_host(job) ? job_value(job, "-aux-triple") : NULL;
    if (device && !strings_contain(job, "-fgpu-rdc"))
      return string_starts_with(device, "nvptx") ? "cuda" : "hip";
  }
  return NULL;
}
