// A stand-in for the HSA runtime. HSA_STAND_IN_GPUS lists its chips, with commas between them, and
// it tells on stdout what it is asked to start and load.
#ifndef TESTS_GPU_HSA_STAND_IN_H
#define TESTS_GPU_HSA_STAND_IN_H

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DONE HSA_STATUS_SUCCESS
#define ANSWER(Type, value) (*(Type *)answer = (Type)(value), DONE)
// NOLINTNEXTLINE(performance-no-int-to-ptr)
#define OBJECT(Type, handle) ((Type *)(uintptr_t)(handle))

// The handles of agents.
enum { CPU = 1, FIRST_GPU };

// Zeroed and never freed. As with the real driver, a forked child does not have it.
void *device_allocate(size_t size, uint64_t agent);
// In the place of running the kernel, this adds the work-items to the last counter of its code
// object. That is right for a kernel of one block.
void pretend_to_run(const hsa_kernel_dispatch_packet_t *packet);

#endif
