// What the runtimes that write result files and the program that reads them agree on.
// schemas/result.schema.json describes the format.
#ifndef ABI_RESULT_FORMAT_H
#define ABI_RESULT_FORMAT_H

enum {
  RESULT_FORMAT_VERSION = 1,
  // Calls nested deeper than this all count as callees of the function at this depth.
  RESULT_DEEPEST_PATH = 256,
  // In a line table, this column marks the instructions of the hooks that follow calls.
  RESULT_HOOK_COLUMN = 65535,
  // The most moments that the history of a level has.
  HISTORY_MOMENTS = 128,
};

// In the record of a line: a list of [branch, successor, count].
#define RESULT_BRANCHES_KEY "branch_counts"
// The id of the thread that a record is of, and so its callees are. Of several threads, it has a
// list of [id, value of each column] instead. The id 0 stands for threads that were not kept apart.
#define RESULT_THREAD_KEY "thread"
// The tool saw code that was optimised with the hooks of an earlier stage in it.
#define RESULT_MIXED_KEY "saw_mixed_code"
// The times are of a process in which a heavy tool ran too.
#define RESULT_SLOWED_KEY "is_slowed"
// In a layout: those of the tool's own tables. In a result: their rows.
#define RESULT_OWN_TABLES_KEY "own_tables"
// The table of INSTRUMENTOR_SPANS.
#define RESULT_SPANS_TABLE "spans"
// A label of this name is also the kernel of its record.
#define RESULT_LAUNCHED_LABEL "launched"
#define RESULT_OWN_ROWS_KEY "own_rows"
// In the order of their numbers in <instrumentor/tool.h>, from 1.
#define RESULT_KEY_KINDS "site path object text number magnitude"
#define RESULT_SHARES_KEY "by_thread"
#define RESULT_CATEGORY_KEY "category"
// It marks the record of a line under a call path.
#define RESULT_AT_LINE_KEY "at_line"
// In the record of a sampled path: where its self time was spent, by address.
#define RESULT_SAMPLES_KEY "sampled_at"
// The same in a report, by line.
#define RESULT_SAMPLED_LINES_KEY "self_by_line"
// In the record of a path whose calls are counted: the instructions that have made them; or in a
// report, the lines.
#define RESULT_CALL_CODES_KEY "called_from"
#define RESULT_CALL_LINES_KEY "called_at_lines"
// Beside a timeline: the records of its paths, which have only their instructions or lines of call.
#define RESULT_CALL_PATHS_KEY "call_paths"
// The keys of columns that the layout lacks. A record has them only where they are not 0.
#define RESULT_EXTRA_COLUMNS_KEY "extra_columns"
#define RESULT_BYTES_SENT_KEY "bytes_sent"
// Who sent how much to whom; and who held locks while others waited, and for how long in all.
#define RESULT_TRAFFIC_KEY "messages"
#define RESULT_HOLDERS_KEY "lock_holders"
#define RESULT_WAITED_KEY "waited_ns"

// In the place of a rank: all those of a collective call, or one that MPI_COMM_WORLD lacks.
enum { PEER_ALL = -1, PEER_OTHER = -2 };

static inline const char *peer_name(int peer) {
  return peer == PEER_ALL ? "all" : "other";
}

// In the record of a frame that is known only by an instruction. It holds what an item of
// RESULT_SAMPLES_KEY holds.
#define RESULT_CODE_KEY "at_code"
// In a report's record of a call: the line that made it; that it was inlined; and, if it comes from
// the stack, whose code it is.
#define RESULT_CALLED_AT_KEY "called_at"
#define RESULT_INLINED_KEY "is_inlined"
#define RESULT_ORIGIN_KEY "code_of"
// Starts the identity of a file that has no build id. Its size and its time of change follow.
#define RESULT_NO_BUILD_ID "stamp:"
// The function that stands between a signal's handler and what it interrupted.
#define RESULT_SIGNAL "(signal)"
// The function that stands for what the stack could not be followed to.
#define RESULT_UNKNOWN_CALLERS "(unknown callers)"
#define RESULT_UNSAMPLED_CATEGORY "unsampled"
// Doubts: labels for a sample that came as a system call set the signal mask. In a stack, the label
// follows the sample's instruction. Under counted calls, it comes before it.
#define RESULT_USUAL_SIGNAL_BLOCKED "(not sampled: signal 32 was blocked, or being unblocked)"
#define RESULT_OTHER_SIGNAL_BLOCKED "(not sampled: the signal was blocked, or being unblocked)"
// Some paths were shortened for lack of room; and the function that stands for what they lack.
#define RESULT_FOLDED_KEY "has_folded_paths"
#define RESULT_FOLDED "(folded calls)"
// Stands for frames of a deep stack that the path has further in too.
#define RESULT_RECURSION "(recursion)"
// The time that reading the clock and recording new paths took, which is not in any record. A
// timeline has only the second, and its calls include that.
#define RESULT_OWN_COST_KEY "own_cost_ns"
#define RESULT_SAMPLE_COUNT_KEY "samples"
#define RESULT_SAMPLED_KEY "sampled_us"
#define RESULT_SQUARED_KEY "squared_us"
// The function that has the time which belongs to no known call.
#define RESULT_UNKNOWN "(unknown)"
// The instant event from which on a thread's calls are missing, and the list of those in a result.
#define RESULT_LOSSES_KEY "losses"
#define RESULT_LOSS "calls were dropped"
// Each row has the name of a cause, its key under RESULT_DROP_CAUSES_KEY, and what a warning says.
#define RESULT_DROP_CAUSES_KEY "dropped_by_cause"
#define DROP_CAUSES(ROW)                                                                           \
  ROW(DROP_FOR_BUFFER, "full_buffer",                                                              \
      "the buffer was full; raise INSTRUMENTOR_BUFFER_SIZE_KB, or set "                            \
      "INSTRUMENTOR_FILL_POLICY=stream")                                                           \
  ROW(DROP_FOR_MEMORY, "no_memory", "there was no memory or disk space for them")                  \
  ROW(DROP_FOR_SIGNAL, "signal_handler", "a signal handler made them while it interrupted a hook") \
  ROW(DROP_FOR_MISUSE, "no_place",                                                                 \
      "the tool gave them no site, open call or finding, or a column that does not suit")
#define DROP_CAUSE_NAME(name, key, reason) name,
typedef enum { DROP_CAUSES(DROP_CAUSE_NAME) DROP_CAUSE_COUNT } DropCause;

// The core's constants cannot hold pointers, hence the arrays.
typedef struct {
  char key[16], reason[104];
} DropCauseTexts;

static inline const DropCauseTexts *drop_cause_texts(DropCause cause) {
#define DROP_CAUSE_TEXTS(name, key, reason) {key, reason},
  static const DropCauseTexts texts[] = {DROP_CAUSES(DROP_CAUSE_TEXTS)};
  return &texts[cause];
}

// In a report's timeline: what has been taken off each time, in microseconds; and that callers
// come before their callees.
#define RESULT_TIME_ORIGIN_KEY "time_origin"
#define RESULT_SORTED_KEY "sorted"
// For a tool with a level. The first record of each recording has the first of these, with the peak
// and the totals over time. A record's own part of each total is in the second.
#define RESULT_RECORDING_KEY "recording"
#define RESULT_HISTORY_KEY "history"
// Sentences that are to be shown with the numbers.
#define RESULT_CAUTIONS_KEY "cautions"
// In a report: the command of some run has failed.
#define RESULT_FAILED_KEY "has_failed"
// In a report: the options that have left something out of its records, or moved it.
#define RESULT_FILTERS_KEY "filtered_by"
// In records of coverage. See ROW_HAS_CHECKSUM and ROW_IS_UNCOMPILED.
#define RESULT_CHECKSUM_KEY "source_checksum"
#define RESULT_UNCOMPILED_KEY "is_uncompiled"
// In a report: the results that it has merged had different checksums for the record's file.
#define RESULT_VERSIONS_KEY "has_versions"
// The result lacks the places that never ran, since an ancestor's has them. The number tells which
// modules that process had.
#define RESULT_UNRUN_ELSEWHERE_KEY "unrun_elsewhere"
// The pid of the process's parent.
#define RESULT_PARENT_KEY "parent_pid"
// In a report: how many runs its records are the sum of; and the noise of each column's total.
#define RESULT_RUNS_KEY "runs"
#define RESULT_NOISE_KEY "noise"
// In a report: the part of each column's total that is foreign code's, and so in no record.
#define RESULT_FOREIGN_KEY "in_foreign_code"
// In the records of GPU code.
#define RESULT_KERNEL_KEY "kernel"
// The kernel of what no GPU has run.
#define RESULT_HOST "(host)"
#define RESULT_LAUNCHES_KEY "launches"

#endif
