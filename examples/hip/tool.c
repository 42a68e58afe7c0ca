// Finds sparse data: how often each load of a float in GPU memory reads zero.
//
//   instrumentor c++ --runtime tool.c -O2 -g --offload-arch=gfx90a saxpy.hip -o saxpy
//   ./saxpy && instrumentor report
//
// Debian 12's ROCm (libamdhip64-dev and rocm-device-libs) is older than clang expects, so there add
//
//   --rocm-path=/usr --rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode
//   -mcode-object-version=4 -D__AMDGCN_WAVEFRONT_SIZE=64
#include <instrumentor/tool.h>

INSTRUMENTOR_TOOL(sparsity, zeros, loads);
INSTRUMENTOR_OPTION(host_enabled, false);

void __instrumentor_post_load(int64_t value, int32_t value_type_id,
                              const struct instrumentor_site *site) {
  if (value_type_id != INSTRUMENTOR_TYPE_FLOAT)
    return;
  instrumentor_count(site, loads, 1);
  instrumentor_count(site, zeros, value == 0);
}
