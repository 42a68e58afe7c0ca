// An SQLite workload in memory: inserts, an index, a join, sorting, grouping and updates.
#include <stdio.h>

// The amalgamation is fetched on demand, so its header is not always there.
typedef struct sqlite3 sqlite3;
int sqlite3_open(const char *path, sqlite3 **database);
int sqlite3_exec(sqlite3 *database, const char *sql, int (*visit)(void *, int, char **, char **),
                 void *context, char **error);

static int print_row(void *unused, int count, char **values, char **names) {
  (void)unused, (void)names;
  for (int i = 0; i < count; i++)
    printf("%s%c", values[i], i + 1 < count ? ' ' : '\n');
  return 0;
}

int main(int argc, char **argv) {
  char sql[1024], *error = "cannot open a database";
  snprintf(sql, sizeof sql,
           "CREATE TABLE t(id INTEGER PRIMARY KEY, k INTEGER, name TEXT);"
           "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %s)"
           "  INSERT INTO t SELECT i, i * 7919 %% 50021, printf('row %%x', i * 104729) FROM n;"
           "CREATE INDEX by_k ON t(k);"
           "SELECT count(*), sum(a.id - b.k) FROM t a JOIN t b ON a.id = b.k;"
           "SELECT k %% 5, count(*), max(name) FROM t WHERE name LIKE '%%a%%' GROUP BY 1;"
           "UPDATE t SET k = k + length(name) WHERE id %% 3 = 0;"
           "SELECT id, name FROM t ORDER BY upper(name), k LIMIT 3 OFFSET 5000;",
           argc > 1 ? argv[1] : "10000");
  sqlite3 *database;
  if (sqlite3_open(":memory:", &database) == 0 &&
      sqlite3_exec(database, sql, print_row, NULL, &error) == 0)
    return 0;
  fprintf(stderr, "%s\n", error);
  return 1;
}
