// The merged results of one tool, from any number of processes.
#ifndef REPORT_RESULTS_H
#define REPORT_RESULTS_H

#include "report/timeline.h"

typedef struct {
  // Its label is the message, from the first process that had it.
  Key place;
  const char *format;
  uint64_t count;
  // The open calls, innermost first.
  VECTOR(Key) path;
} Finding;

typedef struct {
  char *tool;
  Layout layout;
  StringMap strings;
  // One for each distinct place, or for each distinct path from `root`.
  RowSet records;
  Row root;
  VECTOR(Finding *) findings;
  StringMap findings_by_key;
  uint64_t dropped, process_count;
  // The processes that were killed, or are still running.
  uint64_t unfinished_count;
  Timeline timeline;
} Results;

// A section for each tool, in the order of their names.
typedef VECTOR(Results *) Report;

// What a report is asked to hold.
typedef struct {
  // Null for all.
  const char *tool;
  bool is_by_kernel;
} Selection;

// Adds a result, or the report of several. Problems are fatal.
void report_add(Report *report, const Reader *reader, const Selection *selection,
                bool is_unfinished);
// Computes the derived metrics, after the last result.
void report_complete(Report *report);
void report_finish(Report *report);

#endif
