// The SQLite workload on each OpenMP thread, with a database of its own.
#define main run_queries
#include "queries.c" // NOLINT(bugprone-suspicious-include)
#undef main

int sqlite3_config(int option, ...);
int sqlite3_initialize(void);

int main(int argc, char **argv) {
  // Keeping statistics would make the threads take turns at every allocation.
  enum { CONFIG_MEMSTATUS = 9 };
  int status = sqlite3_config(CONFIG_MEMSTATUS, 0);
  // Threads that did this themselves would race.
  status |= sqlite3_initialize();
#pragma omp parallel reduction(| : status)
  status |= run_queries(argc, argv);
  return status;
}
