// The calls that launch a kernel, in HIP, CUDA and OpenMP.
#ifndef PLAN_LAUNCHES_H
#define PLAN_LAUNCHES_H

#include "ir/llvm.h"

#include <stdbool.h>

// What a call does not have is null.
typedef struct {
  // "hip", "cuda" or "omp".
  const char *api;
  // The host's handle for the kernel.
  LLVMValueRef kernel;
  // A stream, or in OpenMP the number of a device.
  LLVMValueRef place;
} Launch;

// The result's `api` is null if the call is no launch.
Launch launch_of(LLVMValueRef call);
// The calls that are launches. The caller finishes the list.
Values launches_in(LLVMModuleRef module);
// For the caller to free. Null unless it is known when compiling.
char *launch_kernel_symbol(Launch launch);

#endif
