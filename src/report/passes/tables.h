// Results summed up in several ways, heaviest row first.
#ifndef REPORT_PASSES_TABLES_H
#define REPORT_PASSES_TABLES_H

#include "report/model/results.h"
#include "report/passes/rows.h"

typedef struct {
  // As a JSON key, and in a heading.
  char *name, *title;
  // The parts that tell its rows apart.
  unsigned parts;
  // The set of metrics that make sense in it.
  MetricSet metrics;
  RowSet set;
  // If each row's weight is spread over several of these, its shares are theirs, in their order.
  VECTOR(const Owner *) units;
  // It holds the rows that these have as their bases.
  RowSet base;
} Table;

typedef VECTOR(Table) Tables;

// It has no name, and is compared with nothing.
Table table_build(const Results *results, TableLayout wanted);
void table_finish(Table *table);
// Those that the result's layout and the request ask for.
Tables tables_build(const Results *results);
void tables_finish(Tables *tables);
// How many of its rows are to be shown.
size_t table_shown_count(const Results *results, const Table *table);

// How a row's weight is spread over its table's units.
typedef struct {
  uint64_t least, most;
  double mean;
  const Owner *least_in, *most_in;
} Spread;

Spread table_spread(const Table *table, const Row *row);

#endif
