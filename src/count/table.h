// Builds a module's count table, which abi/count_table.h describes.
#ifndef COUNT_TABLE_H
#define COUNT_TABLE_H

#include "ir/locations.h"

// A counter, or a sum of earlier values.
typedef struct {
  uint32_t index : 30, is_sum : 1, is_negated : 1;
} Value;

typedef VECTOR(Value) Terms;

// The kernel that GPU code runs for. Its name is a string of the locator.
typedef struct {
  const char *name;
  Value launches;
  bool has_launches;
} TallyKernel;

// Adds `amount` times a value to a column of a place.
typedef struct {
  // The hash that names the tool.
  uint64_t tool;
  SourcePlace place;
  // A string of the locator, or null.
  const char *label;
  // Tallies of the same place, and with the same group other than 0, give only their largest.
  uint32_t group;
  uint32_t column;
  Value value;
  uint64_t amount;
  // Unless this is 0, it counts in no column, but a way of that branch of the place, from 1 up.
  uint32_t branch, way;
  // Null on the host.
  const TallyKernel *kernel;
  // For coverage. See ROW_HAS_CHECKSUM and ROW_IS_UNCOMPILED.
  uint32_t checksum;
  bool is_uncompiled;
} Tally;

// A zeroed table is empty.
typedef struct {
  uint32_t counter_count;
  // The terms of all sums, and where each sum ends.
  Terms terms;
  VECTOR(size_t) sum_ends;
  VECTOR(Tally) tallies;
} CountTable;

Value count_table_add_counter(CountTable *table);
Value count_table_add_sum(CountTable *table, const Terms *terms);
// The bytes, after their hash. Empty if there is no tally.
Text count_table_serialize(const CountTable *table);
void count_table_finish(CountTable *table);

#endif
