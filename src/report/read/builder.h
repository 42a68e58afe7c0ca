// Adds the parts of one result to a report, whether they come from JSON or from a store.
#ifndef REPORT_READ_BUILDER_H
#define REPORT_READ_BUILDER_H

#include "report/model/recordings.h"

// What a result says of the processes that wrote it.
typedef struct {
  // What messages call its file.
  const char *name;
  const char *program, *host;
  // The identity tells the process from all others, and is "run" in JSON.
  uint64_t pid, identity, build, process_count, unfinished_count;
  int64_t rank;
  // Each is 0 unless the result says.
  uint64_t parent_pid, run_count;
  // See RESULT_UNRUN_ELSEWHERE_KEY.
  bool lacks_unrun;
  // See RESULT_SLOWED_KEY.
  bool is_slowed;
} Provenance;

typedef struct {
  Results *results;
  Process *process;
  // The path of the last record and those of its callers, outermost first; and their thread.
  VECTOR(const Path *) open;
  const Owner *thread;
  // Events that have another pid than the result are of other processes.
  Map other_processes;
  bool has_callers_first;
  // Of the recording that the records belong to.
  RecordingRank rank;
} Builder;

// Takes over the layout.
Builder builder_open(Report *report, const char *tool, Layout *layout, const Provenance *source);
void builder_close(Builder *builder, const ResultTotals *totals);

Location builder_locate(Builder *builder, const ResultPlace *place, LocationKind kind);
// False if a record of this depth cannot follow those before it.
bool builder_takes_depth(const Builder *builder, uint64_t depth);
// `location` stands for the record's place, and its values are in the order of the layout.
void builder_add_record(Builder *builder, const ResultRecord *record, Location location);
// For a line whose time some call has already, though it is not known which.
void builder_add_loose_line(Builder *builder, const ResultPlace *line, uint64_t nanoseconds);
void builder_add_finding(Builder *builder, const ResultFinding *found);
// False unless the layout has such a table, with as many keys and columns.
bool builder_add_own_row(Builder *builder, const ResultOwnRow *row);
void builder_add_caution(Builder *builder, const char *text);
void builder_add_event(Builder *builder, const ResultEvent *event);
Process *builder_process(Builder *builder, uint64_t pid);
void builder_name_thread(Builder *builder, Process *process, uint64_t id, const char *name);

#endif
