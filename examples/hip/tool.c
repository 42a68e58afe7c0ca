// Finds sparse data: how often each load of a float in GPU memory reads zero.
//
//   instrumentor c++ --runtime tool.c -O2 -g --offload-arch=gfx90a saxpy.hip -o saxpy
//
// Debian 12's ROCm (libamdhip64-dev and rocm-device-libs) is older than clang expects, so there add
//
//   --rocm-path=/usr --rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode
//   -mcode-object-version=4 -D__AMDGCN_WAVEFRONT_SIZE=64
//
// This file is compiled twice: the GPU counts in each site's state, and the host prints.
#include <instrumentor/runtime.h>

typedef struct {
  uint64_t loads, zeros;
} Counts;

const int32_t __instrumentor_site_state_size = sizeof(Counts);

#if INSTRUMENTOR_ON_GPU

// Many work-items run a hook at once, and a lock could hang them.
void __instrumentor_post_load(int64_t value, int32_t value_type_id,
                              const struct instrumentor_site *site) {
  if (value_type_id != INSTRUMENTOR_TYPE_FLOAT)
    return;
  Counts *counts = site->state;
  __scoped_atomic_fetch_add(&counts->loads, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  if (value == 0)
    __scoped_atomic_fetch_add(&counts->zeros, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

#else

#include <inttypes.h>
#include <stdio.h>

// Runs at exit for each source file and GPU, with the sites and their state copied to the host.
void __instrumentor_post_module(const struct instrumentor_site *const *sites, int32_t num_sites) {
  for (int32_t i = 0; i < num_sites; i++) {
    const struct instrumentor_site *site = sites[i];
    const Counts *counts = site->state;
    if (counts->loads)
      printf("%s:%" PRIu32 ": %" PRIu64 " of %" PRIu64 " loads read zero\n", site->file, site->line,
             counts->zeros, counts->loads);
  }
}

#endif
