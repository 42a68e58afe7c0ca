// What the collector needs of HIP, CUDA or OpenMP. Part of collect.c. API is the start of their
// names.
#ifndef RT_GPU_API_H
#define RT_GPU_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PASTE(before, api, after) before##api##after
#define NAMED(before, api, after) PASTE(before, api, after)

#define IS_API(name) (NAMED(API_, API, ) == API_##name)
#define API_hip 1
#define API_cuda 2
#define API_omp 3
#define IS_HIP IS_API(hip)
#define IS_CUDA IS_API(cuda)
#define IS_OPENMP IS_API(omp)

enum { SUCCESS = 0 };

// NOLINTBEGIN(performance-no-int-to-ptr)
#if IS_OPENMP

// The number of a device, or -1 for the default one.
typedef int64_t Place;

int omp_get_default_device(void);
int omp_get_initial_device(void);
void *omp_get_mapped_ptr(const void *pointer, int device);
int omp_target_memcpy(void *to, const void *from, size_t size, size_t to_offset, size_t from_offset,
                      int to_device, int from_device);

// Each call names its device, a region has ended when its launch returns, and the link registers
// all.
static int gpu_current(void) {
  return -1;
}
static void gpu_choose(int device) {
  (void)device;
}
static void gpu_finish(void) {}
static void gpu_register(void **binary, const void *handle, const char *name, size_t size) {
  (void)binary, (void)handle, (void)name, (void)size;
}

static int gpu_of(Place place) {
  return place < 0 ? omp_get_default_device() : (int)place;
}

static bool gpu_read(int device, uint64_t address, void *bytes, size_t size) {
  return address && omp_target_memcpy(bytes, (const void *)(uintptr_t)address, size, 0, 0,
                                      omp_get_initial_device(), device) == SUCCESS;
}

static bool gpu_read_symbol(int device, const void *handle, void *bytes, size_t size) {
  return gpu_read(device, (uintptr_t)omp_get_mapped_ptr(handle, device), bytes, size);
}

#else

#define GPU(name) NAMED(, API, name)
#define REGISTER_VARIABLE NAMED(__, API, RegisterVar)

enum { DEVICE_TO_HOST = 2 };

// A stream.
typedef void *Place;

void REGISTER_VARIABLE(void **binary, const void *host_address, const char *device_address,
                       const char *name, int is_external, size_t size, int is_constant,
                       int is_global);
int GPU(GetDevice)(int *device);
int GPU(SetDevice)(int device);
int GPU(DeviceSynchronize)(void);
int GPU(Memcpy)(void *to, const void *from, size_t size, int kind);
int GPU(MemcpyFromSymbol)(void *to, const void *symbol, size_t size, size_t offset, int kind);
__attribute__((weak)) int hipGetStreamDeviceId(void *stream);
__attribute__((weak)) int hsa_memory_copy(void *to, const void *from, size_t size);

// Negative if there is none.
static int gpu_current(void) {
  int device;
  return GPU(GetDevice)(&device) == SUCCESS ? device : -1;
}

static void gpu_choose(int device) {
  if (device >= 0)
    GPU(SetDevice)(device);
}

static void gpu_finish(void) {
  GPU(DeviceSynchronize)();
}

static void gpu_register(void **binary, const void *handle, const char *name, size_t size) {
  REGISTER_VARIABLE(binary, handle, name, name, 0, size, 0, 0);
}

// HIP launches on the stream's device, which need not be the current one.
static int gpu_of(Place stream) {
  int device = IS_HIP && stream && hipGetStreamDeviceId ? hipGetStreamDeviceId(stream) : -1;
  return device < 0 ? gpu_current() : device;
}

// These two read from the current device.
static bool gpu_read(int device, uint64_t address, void *bytes, size_t size) {
  (void)device;
  // HIP takes an address that it was not told of for one of the host's. The layer below knows
  // better.
  if (IS_HIP)
    return hsa_memory_copy &&
           hsa_memory_copy(bytes, (const void *)(uintptr_t)address, size) == SUCCESS;
  return GPU(Memcpy)(bytes, (const void *)(uintptr_t)address, size, DEVICE_TO_HOST) == SUCCESS;
}

static bool gpu_read_symbol(int device, const void *handle, void *bytes, size_t size) {
  (void)device;
  return GPU(MemcpyFromSymbol)(bytes, handle, size, 0, DEVICE_TO_HOST) == SUCCESS;
}

#endif
// NOLINTEND(performance-no-int-to-ptr)

#endif
