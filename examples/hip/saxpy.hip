// y = a * x + y on a GPU, where half of x is zero. tool.c says how to build it.
#include <hip/hip_runtime.h>

#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1000, BLOCK_SIZE = 64 };

__global__ void saxpy(int count, float a, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) {
    float scaled = a * x[i];
    y[i] += scaled;
  }
}

static void check(hipError_t error) {
  if (error != hipSuccess) {
    fprintf(stderr, "saxpy: %s\n", hipGetErrorString(error));
    exit(EXIT_FAILURE);
  }
}

static float *copy_to_gpu(const float *values) {
  float *copy;
  check(hipMalloc(&copy, COUNT * sizeof *values));
  check(hipMemcpy(copy, values, COUNT * sizeof *values, hipMemcpyHostToDevice));
  return copy;
}

int main() {
  float x[COUNT], y[COUNT];
  for (int i = 0; i < COUNT; i++) {
    x[i] = i % 2;
    y[i] = 1;
  }
  float *gpu_x = copy_to_gpu(x), *gpu_y = copy_to_gpu(y);
  saxpy<<<(COUNT + BLOCK_SIZE - 1) / BLOCK_SIZE, BLOCK_SIZE>>>(COUNT, 3, gpu_x, gpu_y);
  check(hipGetLastError());
  check(hipMemcpy(y, gpu_y, sizeof y, hipMemcpyDeviceToHost));
  check(hipFree(gpu_x));
  check(hipFree(gpu_y));

  float sum = 0;
  for (float value : y)
    sum += value;
  printf("sum: %g\n", sum);
}
