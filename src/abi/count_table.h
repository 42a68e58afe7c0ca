// A count table says what the counters of one module mean. It is plain bytes, so it needs no
// relocation, and the store can hold a copy. Every number is an unsigned LEB128.
//
//   table    counter count, sum count, sum..., byte size of the texts, text..., section...
//   sum      term count, then for each: value number * 2 + (1 if it is subtracted)
//   text     length, and the inside of a JSON string
//   section  shape_count_key of a tool, byte size, row...
//   row      flags, [kernel], [function], [file], [checksum], line, [label], terms, [ways]
//   kernel   text, 1 + the value number of its launches, or 0
//   terms    count, then for each: column, value number, amount
//   ways     count, then for each: which branch of the line, which successor, value number
//
// The values are the counters and then the sums, each of which uses only values before it. A term
// adds its value times its amount to a column. Texts are named by their offset.
#ifndef ABI_COUNT_TABLE_H
#define ABI_COUNT_TABLE_H

#include "abi/hash.h"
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
  // The row has a checksum of the file's text, as it was compiled.
  ROW_HAS_CHECKSUM = 64,
  // The function has no code in this module, and the row only says that it is in the source.
  ROW_IS_UNCOMPILED = 128,
};

// Never 0. A checkout may change the ends of lines, which moves none.
static inline uint32_t source_checksum(const char *text, size_t length) {
  uint64_t hash = HASH_SEED;
  for (size_t i = 0; i < length; i++)
    hash = text[i] == '\r' ? hash : hash_bytes(hash, text + i, 1);
  return (uint32_t)(hash >> 32) | 1;
}

// In a module with a tool that keeps zeros, this comes before the table, so that `report` can find
// that in any object, archive or program. Between the two are those tools' shapes, each after its
// size.
#define LISTING_MAGIC "\x89instrumentor\r\n\x1a"
typedef struct {
  char magic[sizeof LISTING_MAGIC - 1];
  // Of all that follows this record.
  uint64_t hash;
  uint32_t shapes_size, table_size;
} ListingHead;

#endif
