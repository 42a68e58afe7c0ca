// A tool's shape: all that must be known to turn its counts into a result. The rewriter makes it
// from the tool's declarations, and the runtime copies it into the store.
#ifndef ABI_SHAPE_H
#define ABI_SHAPE_H

#include "abi/hash.h"

#include <stdbool.h>
#include <stdint.h>

enum { MOST_COLUMNS = 16 };

// What the kit does at each call for the tool. Each kind needs the call stack.
typedef enum {
  CALLS_IGNORED,
  CALLS_STACKED,
  // A row for each call path, to which the tool adds.
  CALLS_IN_PATHS,
  // The same, and the kit fills the first three columns.
  CALLS_TIMED,
  CALLS_IN_TIMELINE,
} CallKind;

// The columns of CALLS_TIMED.
enum { CALLS_COLUMN, INCLUSIVE_COLUMN, SELF_COLUMN, TIMED_COLUMNS };

typedef struct {
  uint8_t calls, column_count;
  // Places that never ran get records too, and a record has only the columns counted there.
  uint8_t keeps_zeros;
  // In the order of ShapeText, each with its terminator.
  char texts[];
} ToolShape;

// The layout is JSON. The label's key is empty if the tool has none.
typedef enum { SHAPE_NAME, SHAPE_LAYOUT, SHAPE_LABEL_KEY, SHAPE_FIRST_COLUMN_KEY } ShapeText;

static inline const char *shape_text(const ToolShape *shape, unsigned position) {
  const char *text = shape->texts;
  while (position)
    position -= !*text++;
  return text;
}

// Names the tool in a count table. It leaves out the layout, which may differ in GPU code.
static inline uint64_t shape_count_key(const ToolShape *shape) {
  uint64_t hash = hash_string(HASH_SEED, shape_text(shape, SHAPE_NAME));
  const char *text = shape_text(shape, SHAPE_LABEL_KEY);
  for (unsigned i = 0; i <= shape->column_count; i++, text += __builtin_strlen(text) + 1)
    hash = hash_string(hash, text);
  return hash;
}

// The settings about calls, and `attach`, apply to these tools.
static inline bool shape_reads_clock(const ToolShape *shape) {
  return shape->calls >= CALLS_TIMED;
}

#endif
