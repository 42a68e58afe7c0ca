// What the runtimes that write result files and the program that reads them agree on.
// schemas/result.schema.json describes the format.
#ifndef ABI_RESULT_FORMAT_H
#define ABI_RESULT_FORMAT_H

enum {
  RESULT_FORMAT_VERSION = 1,
  // Calls nested deeper than this all count as callees of the function at this depth.
  RESULT_DEEPEST_PATH = 256,
};

// In the record of a line: a list of [branch, successor, count].
#define RESULT_BRANCHES_KEY "branch_counts"
// The id of the thread that a record is of, and so its callees are. Of several threads, it has a
// list of [id, value of each column] instead. The id 0 stands for threads that were not kept apart.
#define RESULT_THREAD_KEY "thread"
// The tool saw code that was optimised with the hooks of an earlier stage in it.
#define RESULT_MIXED_KEY "saw_mixed_code"
#define RESULT_SHARES_KEY "by_thread"
#define RESULT_CATEGORY_KEY "category"
// It marks the record of a line under a call path.
#define RESULT_AT_LINE_KEY "at_line"
// In the record of a sampled path: where its self time was spent, by address.
#define RESULT_SAMPLES_KEY "sampled_at"
// The keys of columns that the layout lacks. A record has them only where they are not 0.
#define RESULT_EXTRA_COLUMNS_KEY "extra_columns"
#define RESULT_BYTES_SENT_KEY "bytes_sent"
// The function that has the time which belongs to no known call.
#define RESULT_UNKNOWN "(unknown)"
// The instant event from which on a thread's calls are missing, and the list of those in a result.
#define RESULT_LOSSES_KEY "losses"
#define RESULT_LOSS "calls were dropped"
// In the records of GPU code.
#define RESULT_KERNEL_KEY "kernel"
#define RESULT_LAUNCHES_KEY "launches"

#endif
