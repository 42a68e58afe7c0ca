// The merged results of one tool, from any number of processes.
#ifndef REPORT_MODEL_RESULTS_H
#define REPORT_MODEL_RESULTS_H

#include "report/model/rows.h"
#include "report/model/spool.h"

typedef struct {
  // Its label is the message, from the first process that had it.
  Key place;
  const char *format;
  uint64_t count;
  // The open calls, innermost first.
  VECTOR(Key) path;
} Finding;

typedef struct {
  // One for each distinct place, or for each distinct path.
  RowSet set;
  // One for each distinct place, with who had how much of its weight.
  RowSet shared;
} Records;

// Time that a path spent at an address, until that is looked up.
typedef struct {
  Row *path;
  const Owner *thread;
  const char *object;
  uint32_t address, modified;
  uint64_t nanoseconds;
} Sample;

typedef struct Results {
  char *tool;
  const Request *request;
  Layout layout;
  StringMap strings;
  Owners owners;
  Records records, sampled_lines;
  Row root;
  VECTOR(Sample) samples;
  // The objects that have been warned of.
  Map lost_objects;
  Spool events;
  VECTOR(Finding *) findings;
  StringMap findings_by_key;
  uint64_t dropped, process_count;
  // The processes that were killed, or are still running.
  uint64_t unfinished_count;
  // See RESULT_MIXED_KEY.
  bool saw_mixed_code;
  bool is_sampled;
  uint64_t sample_count;
  // Of the first result that said, and whether another has said otherwise.
  const char *program;
  uint64_t build;
  bool mixes_builds;
  // Who had what is not known, or would take too much memory.
  bool lacks_shares;
  size_t share_count;
  // What they are compared with, or null.
  const struct Results *base;
} Results;

// A section for each tool, in the order of their names.
typedef struct {
  Results **items;
  size_t count, capacity;
  const Request *request;
} Report;

// Finds or adds the section, and takes over the layout.
Results *report_section(Report *report, const char *tool, Layout *layout);
void report_finish(Report *report);

// The results' own copy of a text.
const char *results_intern(Results *results, const char *text);
// The same for a path, which may have moved.
const char *results_intern_path(Results *results, const char *path);
// What keys have for this thread's records, as the report is divided.
const Owner *results_owner(const Results *results, const Owner *thread);
// Notes that the thread had this much of the place's weight.
void results_add_share(Results *results, Records *records, Key place, const Owner *thread,
                       uint64_t weight);

#endif
