// Sums of records, by place or by call path.
#ifndef REPORT_ROWS_H
#define REPORT_ROWS_H

#include "report/layout.h"

// Strings are the results' own, so equal ones are the same pointer. Absent ones are "".
typedef struct {
  const char *function, *file, *label;
  unsigned line;
  // Null unless the report is by kernel.
  const char *kernel;
} Key;

// How often a branch of a line went to one of its successors.
typedef struct {
  uint64_t branch, successor, count;
} Way;

// In order.
typedef VECTOR(Way) Ways;

void ways_add(Ways *ways, Way added);

typedef struct Row {
  Key key;
  uint64_t values[MOST_METRICS];
  // The metrics that some record gave a value, even 0.
  MetricSet present;
  // Only a record has these, and row_add leaves them out.
  Ways ways;
  uint64_t launches;
  // In a tree of calls.
  struct Row *parent;
  VECTOR(struct Row *) children;
} Row;

typedef struct {
  VECTOR(Row *) rows;
  StringMap index;
} RowSet;

// Finds or adds the row. With a `parent`, it is that row's child.
Row *row_set_get(RowSet *set, Row *parent, Key key);
void row_set_finish(RowSet *set);
void row_add(Row *row, const Row *added);
uint64_t row_weight(const Layout *layout, const Row *row);

#endif
