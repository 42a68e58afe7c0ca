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
// In the records of GPU code.
#define RESULT_KERNEL_KEY "kernel"
#define RESULT_LAUNCHES_KEY "launches"

#endif
