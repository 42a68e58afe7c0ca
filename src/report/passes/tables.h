// Results summed up in several ways, heaviest row first.
#ifndef REPORT_PASSES_TABLES_H
#define REPORT_PASSES_TABLES_H

#include "report/model/results.h"
#include "report/passes/rows.h"

typedef struct {
  // The parts that tell its rows apart.
  unsigned parts;
  // The set of metrics that make sense in it.
  MetricSet metrics;
  // The metrics that order the rows, and are compared.
  MetricSet weight;
  RowSet set;
  // Its rows say their noise.
  bool has_noise;
  // If each row's weight is spread over several of these, its shares are theirs, in their order.
  VECTOR(const Owner *) units;
  // It holds the rows that these have as their bases.
  RowSet base;
} Table;

// It is compared with nothing.
Table table_build(const Results *results, TableLayout wanted);
void table_finish(Table *table);
// A null row weighs nothing.
uint64_t table_weight(const Table *table, const Row *row);

// A table that a report is to have. Some are large, so each is built only while it is written.
typedef struct {
  // As a JSON key, and in a heading.
  char *name, *title;
  TableLayout wanted;
} TablePlan;

typedef VECTOR(TablePlan) TablePlans;

// The tables that the result's layout and the request ask for.
TablePlans tables_plan(const Results *results);
void table_plans_finish(TablePlans *plans);
// With its base, or else its shares.
Table table_build_planned(const Results *results, const TablePlan *plan);

// How many of its rows are to be shown.
size_t table_shown_count(const Results *results, const Table *table);

// How a row's weight is spread over its table's units. The threads that were not kept apart are no
// one thread, and so are left out.
typedef struct {
  uint64_t least, most;
  double mean;
  // The most, less the mean.
  uint64_t imbalance;
  const Owner *least_in, *most_in;
} Spread;

// For --metric, it orders rows by their imbalance, unless a column has this key.
#define IMBALANCE_KEY "imbalance"
bool tables_go_by_imbalance(const Results *results);

Spread table_spread(const Table *table, const Row *row);

#define INLINED_CALLS_NOTE                                                                         \
  "+ marks a function that also ran inlined; only --stage early counts those calls"

#endif
