// Sums of records, by place or by call path.
#ifndef REPORT_MODEL_ROWS_H
#define REPORT_MODEL_ROWS_H

#include "report/model/layout.h"
#include "report/model/owners.h"

// Strings are the results' own, so equal ones are the same pointer. Absent ones are `no_text`.
typedef struct {
  const char *function, *file, *label, *category;
  // Null unless the report is divided.
  const Owner *owner;
  unsigned line;
  // In a tree of calls, it stands for a line of its caller.
  bool is_line;
} Key;

extern const char no_text[];

// How often a branch of a line went to one of its successors.
typedef struct {
  uint64_t branch, successor, count;
} Way;

// In order.
typedef VECTOR(Way) Ways;

void ways_add(Ways *ways, Way added);

// The part of a row's weight that one thread, process or rank has.
typedef struct {
  const Owner *owner;
  uint64_t weight;
} Share;

typedef struct Row {
  Key key;
  uint64_t values[MOST_METRICS];
  // The metrics that some record gave a value, even 0.
  MetricSet present;
  // row_add leaves these out.
  Ways ways;
  VECTOR(Share) shares;
  // The same row in the results that these are compared with, or null.
  const struct Row *base;
  // In a tree of calls.
  struct Row *parent;
  VECTOR(struct Row *) children;
} Row;

typedef struct {
  VECTOR(Row *) rows;
  Row **slots;
  size_t slot_count;
} RowSet;

// What reports call a category. The program's own functions have an empty one.
static inline const char *category_name(const char *category) {
  return *category ? category : "program";
}

// The key with only these of its parts.
Key key_reduce(Key key, unsigned parts);
bool keys_equal(const Key *left, const Key *right);

// Finds or adds the row. With a `parent`, it is that row's child.
Row *row_set_get(RowSet *set, Row *parent, Key key);
// Null if there is none with no parent.
Row *row_set_find(const RowSet *set, Key key);
void row_set_finish(RowSet *set);
void row_add(const Layout *layout, Row *row, const Row *added);
// A null row weighs nothing.
uint64_t row_weight(const Layout *layout, const Row *row);
// Of a metric that is a mean.
double row_mean(const Metric *metric, const Row *row);

#endif
