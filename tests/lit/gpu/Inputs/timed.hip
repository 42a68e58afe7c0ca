// Launches on two streams, copies, and then asks for an error that came before the last launch.
#include <hip/hip_runtime.h>
__global__ void fill(float *cells) { cells[threadIdx.x] = 1; }
__global__ void scale(float *cells) { cells[threadIdx.x] *= 3; }
int main() {
  enum { BYTES = 1 << 20 };
  float *cells, *pinned;
  hipStream_t other;
  (void)hipMalloc(&cells, BYTES), (void)hipHostMalloc(&pinned, BYTES), (void)hipStreamCreateWithFlags(&other, hipStreamNonBlocking);
  for (int i = 0; i < 3; i++)
    fill<<<10, 100>>>(cells);
  scale<<<50, 100, 0, other>>>(cells);
  (void)hipMemcpyAsync(pinned, cells, BYTES, hipMemcpyDeviceToHost, other);
  printf("%d\n", hipGetLastError());
  (void)hipMemcpyWithStream(cells, pinned, BYTES / 2, hipMemcpyHostToDevice, nullptr);
  fill<<<1, 100000>>>(cells);
  printf("%d\n", hipGetLastError());
  return hipDeviceSynchronize();
}
