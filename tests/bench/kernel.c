// A numeric workload: Jacobi sweeps over a grid, with a call for each row.
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 64, SWEEPS_PER_ROUND = 500 };

static double grids[2][SIDE][SIDE];

__attribute__((noinline)) static void relax(double *restrict out, const double *above,
                                            const double *row, const double *below, int width) {
  for (int x = 1; x < width - 1; x++)
    out[x] = 0.25 * (above[x] + below[x] + row[x - 1] + row[x + 1]);
}

int main(int argc, char **argv) {
  long sweeps = SWEEPS_PER_ROUND * (argc > 1 ? strtol(argv[1], NULL, 10) : 1);
  volatile int width = SIDE;
  for (int x = 0; x < SIDE; x++)
    grids[0][0][x] = grids[1][0][x] = x;
  for (long sweep = 0; sweep < sweeps; sweep++) {
    double (*old)[SIDE] = grids[sweep % 2];
    for (int y = 1; y < SIDE - 1; y++)
      relax(grids[1 - sweep % 2][y], old[y - 1], old[y], old[y + 1], width);
  }
  printf("%.9f\n", grids[0][SIDE / 2][SIDE / 2]);
  return 0;
}
