// A stream, a stencil and a blocked product of matrices, whose figures can be worked out by hand.
#include <stdio.h>
#include <stdlib.h>

enum { LENGTH = 1 << 21, SIDE = 1026, ORDER = 264, BLOCK = 24 };

static _Alignas(64) double grid[SIDE][SIDE], next_grid[SIDE][SIDE];

__attribute__((noinline)) void stream(double *restrict sums, const double *restrict left,
                                      const double *restrict right) {
  for (int i = 0; i < LENGTH; i++)
    sums[i] = left[i] + 3 * right[i];
}

__attribute__((noinline)) void stencil(void) {
  for (int i = 1; i < SIDE - 1; i++)
    for (int j = 1; j < SIDE - 1; j++)
      next_grid[i][j] = (grid[i - 1][j] + grid[i + 1][j] + grid[i][j - 1] + grid[i][j + 1]) * 0.25;
}

typedef double Row[ORDER];

__attribute__((noinline)) void product(Row *restrict sums, Row *restrict left,
                                       Row *restrict right) {
  for (int top = 0; top < ORDER; top += BLOCK)
    for (int middle = 0; middle < ORDER; middle += BLOCK)
      for (int side = 0; side < ORDER; side += BLOCK)
        for (int i = top; i < top + BLOCK; i++)
          for (int k = middle; k < middle + BLOCK; k++)
            for (int j = side; j < side + BLOCK; j++)
              sums[i][j] += left[i][k] * right[k][j];
}

static double *new_array(void) {
  double *array = aligned_alloc(64, LENGTH * sizeof(double));
  for (int i = 0; i < LENGTH; i++)
    array[i] = i % 7;
  return array;
}

int main(int count, char **words) {
  double *sums = new_array();
  double *left = new_array();
  double *right = new_array();
  grid[5][4] = count;
  for (long rounds = strtol(words[1], NULL, 10); rounds > 0; rounds--) {
    stream(sums, left, right);
    stencil();
    product((Row *)sums, (Row *)left, (Row *)right);
  }
  printf("%g %g\n", sums[77], next_grid[5][5]);
  free(sums);
  free(left);
  free(right);
}
