// A small program with a bit of everything, for the tests of reading and writing.
#include <stdio.h>

struct tally {
  long total;
  double mean;
};

int numbers[] = {3, 1, 4, 1, 5, 9, 2, 7};

static struct tally add_up(const int *values, int count) {
  struct tally tally = {0, 0};
  for (int i = 0; i < count; i++)
    tally.total += values[i];
  tally.mean = (double)tally.total / count;
  return tally;
}

int main(void) {
  struct tally tally = add_up(numbers, 8);
  printf("total %ld, mean %g\n", tally.total, tally.mean);
  return 0;
}
