// Forks as many children as the argument says. Each makes one call of SQLite's.
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int sqlite3_complete(const char *sql);

int main(int argc, char **argv) {
  for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--, wait(NULL))
    if (!fork())
      exit(!sqlite3_complete("select 1;"));
}
