// Results summed up in several ways, heaviest row first.
#ifndef REPORT_TABLES_H
#define REPORT_TABLES_H

#include "report/results.h"

// The parts of a key.
enum { BY_FUNCTION = 1, BY_FILE = 2, BY_LINE = 4, BY_DETAIL = 8 };

typedef struct {
  // As a JSON key, and in a heading.
  const char *name, *title;
  // The parts that tell its rows apart.
  unsigned parts;
  // The set of metrics that make sense in it.
  unsigned metrics;
  RowSet set;
} Table;

typedef VECTOR(Table) Tables;

Table table_build(const Results *results, unsigned parts);
// Those that suit the tool.
Tables tables_build(const Results *results);
void tables_finish(Tables *tables);

// A tree for a flame graph: the call paths, or else file, function and line. A node's own weight
// leaves out its children's.
typedef struct {
  const Row *root;
  Row made_root;
  RowSet made;
} Flame;

void flame_init(Flame *flame, const Results *results);
// The result is the caller's to free.
char *flame_label(const Row *node);
void flame_finish(Flame *flame);

#endif
