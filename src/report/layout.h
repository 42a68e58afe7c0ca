// What a result says of its own records, and of the tables to show them in.
#ifndef REPORT_LAYOUT_H
#define REPORT_LAYOUT_H

#include "abi/shape.h"
#include "report/reader.h"

// A tool's own columns, and those that are derived from them.
enum { MOST_METRICS = MOST_COLUMNS + 5 };

// A set of metrics, a bit for each.
typedef uint32_t MetricSet;

typedef enum {
  FROM_RECORDS,
  COUNTS_PRESENT,
  COUNTS_NONZERO,
  COUNTS_WAYS,
  COUNTS_WAYS_TAKEN,
  COUNTS_LAUNCHES
} Derivation;

typedef struct {
  // Both are strings of the layout.
  const char *key, *heading;
  bool is_time;
  // Not every record has it.
  bool is_optional;
  // A caller's value holds those of its callees.
  bool is_inclusive;
  // A derived metric counts the records in which `source` is present, or is not 0; or the ways out
  // of branches.
  Derivation derivation;
  unsigned source;
} Metric;

// The parts of a record's key.
enum { BY_FUNCTION = 1, BY_FILE = 2, BY_LINE = 4, BY_LABEL = 8, BY_KERNEL = 16 };

typedef struct {
  // As a JSON key, and in a heading.
  const char *name, *title;
  // The parts that tell its rows apart, and the metrics that make sense in it.
  unsigned parts;
  MetricSet metrics;
} TableLayout;

typedef enum { RECORDS_BY_SITE, RECORDS_BY_PATH, RECORDS_IN_TIME } RecordKind;

typedef struct {
  RecordKind kind;
  struct {
    Metric items[MOST_METRICS];
    unsigned count;
  } metrics;
  // The metrics whose sum orders rows, shades lines and sizes the flame graph.
  MetricSet weight;
  // The key that further divides a line's counts, or null.
  const char *label;
  VECTOR(TableLayout) tables;
  bool is_by_kernel;
  // As it was read.
  char *json;
  StringMap strings;
} Layout;

// `result` is the object that holds it. One that was written before results had layouts gets that
// of its tool. Problems are fatal.
Layout layout_read(const Reader *reader, const cJSON *result);
// Keeps kernels apart in every table, and adds a table of them.
void layout_divide_by_kernel(Layout *layout);
// Whether the records of one can be added to those of the other.
bool layouts_agree(const Layout *left, const Layout *right);
// The position of the metric, or -1.
int layout_find(const Layout *layout, const char *key);
void layout_finish(Layout *layout);

#endif
