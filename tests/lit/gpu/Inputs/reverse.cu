// Reverses four numbers on GPU 0, twice with a reset between, and then on GPU 1.
#include <stdio.h>

__global__ void reverse(float *data) {
  __shared__ float tile[4];
  tile[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[3 - threadIdx.x] + 1;
}

// The pretend GPUs share the host's memory.
int main() {
  float data[] = {10, 20, 30, 0};
  reverse<<<1, 4>>>(data);
  cudaDeviceReset();
  reverse<<<1, 4>>>(data);
  cudaSetDevice(1);
  reverse<<<1, 4>>>(data);
  cudaDeviceReset();
  printf("error %d: %g %g %g %g\n", cudaGetLastError(), data[0], data[1], data[2], data[3]);
}
