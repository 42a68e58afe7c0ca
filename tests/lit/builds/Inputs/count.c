// Counts calls and accesses. At exit, adds a line with both to the file that $COUNTS names.
#include <stdio.h>
#include <stdlib.h>

static unsigned long calls, accesses;

void __instrumentor_pre_function(void) {
  calls++;
}

void __instrumentor_pre_load(void) {
  accesses++;
}

void __instrumentor_pre_store(void) {
  accesses++;
}

__attribute__((destructor)) static void report(void) {
  const char *path = getenv("COUNTS");
  FILE *file = path ? fopen(path, "a") : NULL;
  if (file) {
    fprintf(file, "%lu calls, %lu accesses\n", calls, accesses);
    fclose(file);
  }
}
