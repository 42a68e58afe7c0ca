// Sets of source lines, interned: the lines of call of many paths are the same few.
#ifndef REPORT_MODEL_LINE_SETS_H
#define REPORT_MODEL_LINE_SETS_H

#include "support/pool.h"

// A position in a pool of LineEntries plus 1, or 0 for the empty set.
typedef uint32_t LineSet;

// The first line of a set, by file and then by number. The line 0 stands for those that are not
// known.
typedef struct {
  // The results' own text.
  const char *file;
  uint32_t line;
  LineSet rest;
  // The set that it starts.
  uint64_t whole;
} LineEntry;

Pool line_sets_create(void);
// Null if the set is empty.
const LineEntry *line_set_first(const Pool *sets, LineSet set);
LineSet line_set_add(Pool *sets, LineSet set, const char *file, uint32_t line);
// `added` is in the pool `from`.
LineSet line_set_unite(Pool *sets, LineSet set, const Pool *from, LineSet added);

#define FOR_EACH_IN_LINE_SET(entry, sets, set)                                                     \
  for (const LineEntry *entry = line_set_first(sets, set); entry;                                  \
       entry = line_set_first(sets, entry->rest))

#endif
