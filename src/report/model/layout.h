// What a result says of its own records, and of the tables to show them in.
#ifndef REPORT_MODEL_LAYOUT_H
#define REPORT_MODEL_LAYOUT_H

#include "abi/shape.h"
#include "support/map.h"
#include "support/text.h"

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
  // Where no record has it, it is not known, and so is not shown as 0.
  bool is_sparse;
  // The result's layout lacks it, and tables have it only if some record does.
  bool is_extra;
  // A caller's value holds those of its callees.
  bool is_inclusive;
  Merging merging;
  Derivation derivation;
  // The metric that it is derived from, and the one that a mean is divided by.
  unsigned source, divisor;
  bool is_percentage;
} Metric;

typedef struct {
  // As a JSON key.
  const char *name;
  // PART_FUNCTION and its kin.
  unsigned parts;
  MetricSet metrics;
  // It is made of the lines that were sampled.
  bool is_of_samples;
  // The metrics that order its rows and are compared, if not those of the layout.
  MetricSet weight;
  // With PART_CALLERS: how many of the nearest tell rows apart.
  unsigned caller_count;
} TableLayout;

typedef enum { RECORDS_BY_SITE, RECORDS_BY_PATH, RECORDS_IN_TIME } RecordKind;

// In the order of RESULT_KEY_KINDS.
typedef enum { KEY_SITE, KEY_PATH, KEY_OBJECT, KEY_TEXT, KEY_NUMBER, KEY_MAGNITUDE } KeyKind;

typedef struct {
  const char *name;
  KeyKind kind;
} Key;

typedef struct Layout {
  RecordKind kind;
  struct {
    Metric items[MOST_METRICS];
    unsigned count;
  } metrics;
  // The metrics whose sum orders rows, shades lines and sizes the flame graph.
  MetricSet weight;
  // The metric that orders rows though it has no sum, plus 1; or 0.
  unsigned order;
  // Each plus 1, or 0: a metric that goes up and down, what each record had of it at the peak, and
  // the part of it that is lost.
  unsigned level, peak, lost;
  // The level's heading while a process runs.
  const char *level_name;
  // The label of a site names the function that it calls.
  bool has_call_sites;
  // The key that further divides a line's counts, or null.
  const char *label;
  VECTOR(TableLayout) tables;
  // The tool's own tables, until its results take them over; and what was read for them, or null.
  VECTOR(struct Layout) own_tables;
  char *own_tables_json;
  // Only in one of those. A label then has the text of each key; see keys.h.
  VECTOR(Key) keys;
  // Its records are of experiments in speeding places up.
  bool has_experiments;
  // As it was read.
  char *json;
  StringMap strings;
} Layout;

// It has its key and its heading. `unit` may be null.
Metric layout_name_metric(Layout *layout, const char *key, const char *unit);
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
MetricSet layout_inclusive_metrics(const Layout *layout);
bool layout_has_sampled_lines(const Layout *layout);
// Makes the metric the weight, or at least the order of rows. False if there is no such metric.
bool layout_choose_metric(Layout *layout, const char *key);
// Merges each value that is present, as its metric says.
void layout_add_values(const Layout *layout, uint64_t *sums, MetricSet *present_in_sums,
                       const uint64_t *values, MetricSet present);
uint64_t metrics_sum(MetricSet metrics, const uint64_t *values);
uint64_t layout_weight(const Layout *layout, const uint64_t *values);
void layout_finish(Layout *layout);

static inline bool layout_is_of_coverage(const Layout *layout) {
  return layout_line_metric(layout) >= 0;
}

// For `level` and its kin.
static inline MetricSet metric_set_of(unsigned number) {
  return number ? 1U << (number - 1) : 0;
}
bool layout_names_kernels(const Layout *layout);

#endif
