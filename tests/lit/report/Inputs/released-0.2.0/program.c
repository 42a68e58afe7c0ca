// Release 0.2.0 ran this with each of its tools: once to its end, and once killed.
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

static double cells[64];

static double scaled(int i) {
  return cells[i] * 2;
}

static void *sweep(void *unused) {
  double sum = 0;
  for (int i = 0; i < 300; i++)
    sum += scaled(i % 64);
  for (volatile int turn = 0; turn < 10000000; turn++)
    continue;
  return isnan(sum / cells[0]) ? malloc(100) : unused;
}

int main(int count, char **arguments) {
  pthread_t thread;
  pthread_create(&thread, NULL, sweep, NULL);
  pthread_join(thread, NULL);
  free(sweep(arguments));
  if (count > 1)
    raise(SIGKILL);
}
