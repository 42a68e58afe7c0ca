// A count table says what the counters of one module mean. It is plain bytes, so it needs no
// relocation, and the store can hold a copy. Every number is an unsigned LEB128.
//
//   table    counter count, sum count, sum..., byte size of the texts, text..., section...
//   sum      term count, then for each: value number * 2 + (1 if it is subtracted)
//   text     length, and the inside of a JSON string
//   section  shape_count_key of a tool, byte size, row...
//   row      flags, [kernel], [function], [file], line, [label], term count, term..., [ways]
//   kernel   text, 1 + the value number of its launches, or 0
//   term     column, value number, amount
//   ways     count, then for each: which branch of the line, which successor, value number
//
// The values are the counters and then the sums, each of which uses only values before it. A term
// adds its value times its amount to a column. Texts are named by their offset.
#ifndef ABI_COUNT_TABLE_H
#define ABI_COUNT_TABLE_H

#include "abi/leb128.h"

enum {
  // Without these two, the row has the function or file of the one before.
  ROW_HAS_FUNCTION = 1,
  ROW_HAS_FILE = 2,
  ROW_HAS_LABEL = 4,
  // A column is the largest of its terms, not their sum.
  ROW_TAKES_LARGEST = 8,
  ROW_HAS_BRANCHES = 16,
  // Without this, the row has the kernel of the one before, if any.
  ROW_HAS_KERNEL = 32,
};

#endif
