// Two threads meet after each piece of work, and the hottest function is not what holds them up.
// The arguments are the number of pieces, and how many percent of its work the critical one does.
#include <pthread.h>
#include <stdlib.h>

#ifdef WITH_COZ
#include <coz.h>
#define INSTRUMENTOR_PROGRESS COZ_PROGRESS_NAMED
#else
#include <instrumentor/annotate.h>
#endif

enum { UNIT = 4000 };

static pthread_barrier_t meeting;
static long pieces;

// Each turn waits for the last one's product, so its time does not depend on the code around it.
#define TURNS(count)                                                                               \
  for (unsigned long turn = (unsigned long)(count), value = 3; turn; turn--) {                     \
    value *= value * value * value + 1;                                                            \
    __asm__ volatile("" : "+r"(value));                                                            \
  }

__attribute__((noinline)) static void on_the_path(long percent) {
  // The critical line is the next.
  TURNS(percent * 3 * UNIT)
}

__attribute__((noinline)) static void also_on_it(void) {
  TURNS(150L * UNIT)
}

__attribute__((noinline)) static void hottest(void) {
  TURNS(340L * UNIT)
}

static void *help(void *unused) {
  for (long piece = 0; piece < pieces; piece++) {
    hottest();
    pthread_barrier_wait(&meeting);
  }
  return unused;
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  pthread_t helper;
  pieces = strtol(argv[1], NULL, 10);
  pthread_barrier_init(&meeting, NULL, 2);
  pthread_create(&helper, NULL, help, NULL);
  for (long piece = 0; piece < pieces; piece++) {
    on_the_path(strtol(argv[2], NULL, 10));
    also_on_it();
    pthread_barrier_wait(&meeting);
    INSTRUMENTOR_PROGRESS("piece");
  }
  return pthread_join(helper, NULL);
}
