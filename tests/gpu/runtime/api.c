// The calls of HIP and CUDA that the tests make, on pretend GPUs whose memory is the host's.
#include "binary.h"
#include "grid.h"

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, INVALID_VALUE = 1, DEINITIALIZED = 4, INVALID_DEVICE = 101 };
enum { MOST_SYMBOLS = 256 };

typedef struct {
  unsigned x, y, z;
} Dim3;

typedef struct {
  uint32_t magic, version;
  const char *bundle;
} Wrapper;

// The host names a kernel or a device variable by an address of its own.
typedef struct {
  const void *key;
  Binary *binary;
  const char *name;
  size_t size;
} Symbol;

static Symbol symbols[MOST_SYMBOLS];
static int symbol_count;
static _Thread_local int current_gpu;
static Dim3 pushed_grid, pushed_block;
static bool has_started, has_ended;

static void end(void) {
  has_ended = true;
}

// Like the real runtimes, this one ends before the exit handlers that precede its first use.
static bool is_running(void) {
  if (!has_started)
    atexit(end);
  has_started = true;
  return !has_ended;
}

static void add_symbol(Symbol symbol) {
  if (symbol_count == MOST_SYMBOLS)
    errx(1, "too many symbols");
  symbols[symbol_count++] = symbol;
}

static const Symbol *find_symbol(const void *key) {
  for (int i = 0; i < symbol_count; i++)
    if (symbols[i].key == key)
      return &symbols[i];
  errx(1, "%p is not registered", key);
}

Binary *__hipRegisterFatBinary(const Wrapper *wrapper) {
  return binary_open(wrapper->bundle);
}

void __hipUnregisterFatBinary(const Binary *binary) {
  for (int i = 0; i < symbol_count; i++)
    if (symbols[i].binary == binary)
      symbols[i].key = NULL;
}

void __hipRegisterFunction(Binary *binary, const void *key, const char *name) {
  add_symbol((Symbol){key, binary, name, 0});
}

void __hipRegisterVar(Binary *binary, const void *key, const char *address, const char *name,
                      int is_external, size_t size) {
  (void)address, (void)is_external;
  add_symbol((Symbol){key, binary, name, size});
}

int __hipPushCallConfiguration(Dim3 grid, Dim3 block) {
  pushed_grid = grid;
  pushed_block = block;
  return SUCCESS;
}

int __hipPopCallConfiguration(Dim3 *grid, Dim3 *block) {
  *grid = pushed_grid;
  *block = pushed_block;
  return SUCCESS;
}

int hipLaunchKernel(const void *key, Dim3 grid, Dim3 block, void **arguments) {
  if (!is_running())
    return DEINITIALIZED;
  const Symbol *symbol = find_symbol(key);
  char name[256];
  snprintf(name, sizeof name, "%s.launch", symbol->name);
  grid_run((Kernel *)binary_find(symbol->binary, current_gpu, name), arguments, grid.x, block.x);
  return SUCCESS;
}

int hipGetDeviceCount(int *count) {
  *count = GPU_COUNT;
  return is_running() ? SUCCESS : DEINITIALIZED;
}

int hipGetDevice(int *gpu) {
  *gpu = current_gpu;
  return is_running() ? SUCCESS : DEINITIALIZED;
}

int hipDeviceSynchronize(void) {
  return is_running() ? SUCCESS : DEINITIALIZED;
}

int hipSetDevice(int gpu) {
  if (gpu < 0 || gpu >= GPU_COUNT)
    return INVALID_DEVICE;
  current_gpu = gpu;
  // CUDA makes a context then, which takes time and memory.
  if (getenv("LOG_CHOSEN_GPUS"))
    fprintf(stderr, "GPU %d is chosen\n", gpu);
  return hipDeviceSynchronize();
}

int hipMalloc(void **pointer, size_t size) {
  *pointer = malloc(size);
  return hipDeviceSynchronize();
}

int hipFree(void *pointer) {
  free(pointer);
  return hipDeviceSynchronize();
}

int hipMemcpy(void *to, const void *from, size_t size) {
  memcpy(to, from, size);
  return hipDeviceSynchronize();
}

int hsa_memory_copy(void *to, const void *from, size_t size) {
  return hipMemcpy(to, from, size);
}

int hipMemcpyFromSymbol(void *to, const void *key, size_t size, size_t offset) {
  if (!is_running())
    return DEINITIALIZED;
  const Symbol *symbol = find_symbol(key);
  if (offset + size > symbol->size)
    return INVALID_VALUE;
  return hipMemcpy(to, (char *)binary_find(symbol->binary, current_gpu, symbol->name) + offset,
                   size);
}

int hipGetLastError(void) {
  return SUCCESS;
}

const char *hipGetErrorString(int error) {
  return error ? "error" : "no error";
}

// HIP keeps its code objects through a reset, and CUDA does not.
int hipDeviceReset(void) {
  return hipDeviceSynchronize();
}

int cudaDeviceReset(void) {
  for (int i = 0; i < symbol_count; i++)
    binary_unload(symbols[i].binary, current_gpu);
  return hipDeviceSynchronize();
}

void __cudaRegisterFatBinaryEnd(void) {}

// The code that clang's new driver links in names these, whether or not it needs them.
void __hipRegisterSurface(void) {}
void __hipRegisterTexture(void) {}
void __hipRegisterManagedVar(void) {}

#define AS_IN_HIP(prefix, name)                                                                    \
  __typeof__(prefix##hip##name) prefix##cuda##name __attribute__((alias(#prefix "hip" #name)))

AS_IN_HIP(__, RegisterFatBinary);
AS_IN_HIP(__, UnregisterFatBinary);
AS_IN_HIP(__, RegisterFunction);
AS_IN_HIP(__, RegisterVar);
AS_IN_HIP(__, RegisterSurface);
AS_IN_HIP(__, RegisterTexture);
AS_IN_HIP(__, RegisterManagedVar);
AS_IN_HIP(__, PushCallConfiguration);
AS_IN_HIP(__, PopCallConfiguration);
AS_IN_HIP(, LaunchKernel);
AS_IN_HIP(, GetDeviceCount);
AS_IN_HIP(, GetDevice);
AS_IN_HIP(, SetDevice);
AS_IN_HIP(, DeviceSynchronize);
AS_IN_HIP(, Memcpy);
AS_IN_HIP(, MemcpyFromSymbol);
AS_IN_HIP(, GetLastError);
