// Sums of records, by some parts of their locations.
#ifndef REPORT_PASSES_ROWS_H
#define REPORT_PASSES_ROWS_H

#include "report/model/profile.h"

// The part of a row's weight that one thread, process or rank has.
typedef struct {
  const Owner *owner;
  uint64_t weight;
} Share;

typedef VECTOR(Share) Shares;

typedef struct Row {
  // The set's own.
  const Location *place;
  // Null unless the rows are divided.
  const Owner *owner;
  // The same row in the results that these are compared with, or null.
  const struct Row *base;
  // Null unless its weight is spread over several.
  Shares *shares;
  // It orders rows before all else, and is 0 unless they go by their imbalance.
  uint64_t priority;
  // The noise of the weight; or with a base, of its change. See noise.h.
  double noise;
  // The metrics that some record gave a value, even 0.
  MetricSet present;
  // Some of the function's code was inlined, and no call of that was counted.
  bool has_inlined_code;
  uint64_t values[];
} Row;

typedef struct {
  const Layout *layout;
  Pool places, pool;
  // The labels that its places have of their own.
  StringMap labels;
  // In the order in which they came, unless they have been sorted.
  VECTOR(Row *) rows;
} RowSet;

RowSet row_set_create(const Layout *layout);
// The set's own copy of these parts of the location.
const Location *row_set_place(RowSet *set, const Location *location, unsigned parts);
// Finds or adds the row. `place` is the set's own.
Row *row_set_get(RowSet *set, const Location *place, const Owner *owner);
// Null if there is none.
Row *row_set_find(const RowSet *set, const Location *place, const Owner *owner);
void row_set_finish(RowSet *set);

void row_add(const Layout *layout, Row *row, const uint64_t *values, MetricSet present);
// A null row weighs nothing.
uint64_t row_weight(const Layout *layout, const Row *row);
// Of a metric that is a mean.
double metric_mean(const Metric *metric, const uint64_t *values);

#endif
