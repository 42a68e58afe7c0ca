// Gives every tool something to record, for the first inputs of the fuzzer of results.
#include <instrumentor/annotate.h>
#include <pthread.h>
#include <stdlib.h>

static volatile double cell;

__attribute__((noinline)) static void divide(int turns) {
  for (int turn = 0; turn < turns; turn++)
    cell = 1.0 / turn;
}

static void *work(void *block) {
  INSTRUMENTOR_REGION_BEGIN("work");
  divide(1000000);
  INSTRUMENTOR_REGION_END("work");
  INSTRUMENTOR_PROGRESS("work");
  return realloc(block, sizeof cell);
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  free(work(NULL));
  return pthread_join(thread, NULL);
}
