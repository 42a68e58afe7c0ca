// As much of <hip/hip_runtime.h> as the tests use. It needs no ROCm and compiles much faster.
#pragma once

#include <stddef.h>

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))

#define THREAD __builtin_amdgcn_workitem_id_x()
#define BLOCK __builtin_amdgcn_workgroup_id_x()
#define BARRIER()                                                                                  \
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(),            \
   __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#define ATOMIC_ADD(pointer, amount)                                                                \
  __hip_atomic_fetch_add(pointer, amount, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

extern "C" {
int __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, void *stream = nullptr);
int hipLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                    void *stream);
int hipGetDevice(int *device);
int hipSetDevice(int device);
int hipDeviceReset();
int printf(const char *format, ...);
}
