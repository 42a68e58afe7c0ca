// What a result says of its own records, and of the tables to show them in.
#ifndef REPORT_MODEL_LAYOUT_H
#define REPORT_MODEL_LAYOUT_H

#include "abi/shape.h"
#include "report/read/reader.h"

// A tool's own columns, those that the core adds, and those that are derived from them.
enum { MOST_METRICS = MOST_COLUMNS + 5 };

// A set of metrics, a bit for each.
typedef uint32_t MetricSet;

typedef enum {
  FROM_RECORDS,
  // These count lines, or the ways of their branches.
  COUNTS_PRESENT,
  COUNTS_NONZERO,
  COUNTS_WAYS,
  COUNTS_WAYS_TAKEN,
  IS_MEAN
} Derivation;

typedef struct {
  // Both are strings of the layout.
  const char *key, *heading;
  bool is_time;
  // Not every record has it.
  bool is_optional;
  // The result's layout lacks it, and tables have it only if some record does.
  bool is_extra;
  // A caller's value holds those of its callees.
  bool is_inclusive;
  Merging merging;
  Derivation derivation;
  // The metric that it is derived from, and the one that a mean is divided by.
  unsigned source, divisor;
} Metric;

// The parts of a key that can tell rows apart.
enum {
  PART_FUNCTION = 1,
  PART_FILE = 2,
  PART_LINE = 4,
  PART_LABEL = 8,
  PART_CATEGORY = 16,
  PART_OWNER = 32
};

typedef struct {
  // As a JSON key.
  const char *name;
  unsigned parts;
  MetricSet metrics;
  // It is made of the lines that were sampled.
  bool is_of_samples;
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
  // Its records are of experiments in speeding places up.
  bool has_experiments;
  // As it was read.
  char *json;
  StringMap strings;
} Layout;

// `result` is the object that holds it. One that was written before results had layouts gets that
// of its tool. Problems are fatal.
Layout layout_read(const Reader *reader, const cJSON *result);
// Finds or adds an extra metric, and returns its position. Having no room for it is fatal.
unsigned layout_add_extra(Layout *layout, const char *key);
// Whether the records of one can be added to those of the other.
bool layouts_agree(const Layout *left, const Layout *right);
// The position of the metric, or -1.
int layout_find(const Layout *layout, const char *key);
// The metric that tells whether a line ran, or -1 if the tool lists only those that did.
int layout_line_metric(const Layout *layout);
// The first of those that make up the weight, or null.
const Metric *layout_weight_metric(const Layout *layout);
void layout_finish(Layout *layout);

#endif
