// The merged results of one tool, from any number of processes.
#ifndef REPORT_RESULTS_H
#define REPORT_RESULTS_H

#include "support/json.h"
#include "support/map.h"

enum { MOST_METRICS = 4 };

typedef struct {
  // In records, and as a column's heading.
  const char *key, *heading;
  bool is_time;
  // Not every record has it.
  bool is_optional;
} Metric;

typedef enum { RECORDS_BY_LINE, RECORDS_BY_PATH, RECORDS_IN_TIME } RecordLayout;

// What a tool's records hold.
typedef struct {
  const char *tool;
  RecordLayout layout;
  // Unused ones have no key.
  Metric metrics[MOST_METRICS];
  // The set of metrics whose sum orders rows, shades lines and sizes the flame graph.
  unsigned weight;
  // The key that further divides a line's counts, or null.
  const char *detail;
} ResultKind;

// The metrics of profile and trace, and those of coverage.
enum { CALLS, INCLUSIVE_TIME, SELF_TIME };
enum { COVERAGE_COUNT, COVERAGE_CALLS, COVERAGE_LINES, COVERAGE_LINES_RUN };

// Strings are the results' own, so equal ones are the same pointer. Absent ones are "".
typedef struct {
  const char *function, *file, *detail;
  unsigned line;
} Key;

typedef struct Row {
  Key key;
  uint64_t values[MOST_METRICS];
  // The set of metrics that some record gave a value, even 0.
  unsigned present;
  // In a tree of calls.
  struct Row *parent;
  VECTOR(struct Row *) children;
} Row;

typedef struct {
  VECTOR(Row *) rows;
  StringMap index;
} RowSet;

typedef struct {
  const ResultKind *kind;
  StringMap strings;
  // One for each distinct place, or for each distinct path from `root`.
  RowSet records;
  Row root;
  uint64_t dropped, process_count;
  // The events of traces, kept to be written again.
  cJSON *events;
  // From their process ids, as strings of the results, to the name of the file that has each.
  Map process_owners;
} Results;

// Problems are fatal.
void results_add_file(Results *results, const char *path);
// Computes the derived metrics, after the last file.
void results_complete(Results *results);
void results_finish(Results *results);

// Finds or adds the row. With a `parent`, it is that row's child.
Row *row_set_get(RowSet *set, Row *parent, Key key);
void row_set_finish(RowSet *set);
void row_add(Row *row, const Row *added);
uint64_t row_weight(const ResultKind *kind, const Row *row);

#endif
