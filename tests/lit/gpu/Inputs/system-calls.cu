#include <cassert>
#include <cstdio>

__global__ void print_root(const float *input) {
  float *root = static_cast<float *>(malloc(sizeof *root));
  assert(root);
  *root = sqrtf(*input);
  printf("%f\n", *root);
  free(root);
}
