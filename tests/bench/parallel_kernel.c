// An OpenMP kernel: Jacobi sweeps over a grid whose rows the threads share out.
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 256 };

static double grids[2][SIDE][SIDE];

int main(int argc, char **argv) {
  long sweeps = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
  for (int x = 0; x < SIDE; x++)
    grids[0][0][x] = grids[1][0][x] = x;
#pragma omp parallel
  for (long sweep = 0; sweep < sweeps; sweep++) {
    double (*restrict old)[SIDE] = grids[sweep % 2], (*restrict out)[SIDE] = grids[1 - sweep % 2];
#pragma omp for
    for (int y = 1; y < SIDE - 1; y++)
      for (int x = 1; x < SIDE - 1; x++)
        out[y][x] = 0.25 * (old[y - 1][x] + old[y + 1][x] + old[y][x - 1] + old[y][x + 1]);
  }
  printf("%.9f\n", grids[0][SIDE / 2][SIDE / 2]);
  return 0;
}
