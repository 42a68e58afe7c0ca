// A tool's shape: all that must be known to turn its counts into a result. The rewriter makes it
// from the tool's declarations, and the runtime copies it into the store.
#ifndef ABI_SHAPE_H
#define ABI_SHAPE_H

#include "abi/hash.h"

#include <stdbool.h>
#include <stdint.h>

// A tool has up to 16 columns of its own, and the core may add some.
enum { MOST_OWN_COLUMNS = 16, MOST_EVENTS = 6, MOST_COLUMNS = MOST_OWN_COLUMNS + 1 + MOST_EVENTS };

// The services that a tool uses.
enum {
  // The kit keeps a frame for each open call of an instrumented function.
  USES_FRAMES = 1,
  // Each path of frames has a row.
  USES_FRAME_ROWS = 2,
  // The kit fills the first three columns of those rows: from a timer, or by reading the clock.
  SAMPLES_FRAMES = 4,
  TIMES_FRAMES = 8,
  USES_TIMELINE = 16,
  // Paths are read from the stack.
  USES_STACK = 32,
  // A timer fills the second and third columns of such paths.
  SAMPLES_STACK = 64,
  // It is told of each block that the process gets or frees.
  WATCHES_ALLOCATIONS = 128,

  SAMPLES_TIME = SAMPLES_FRAMES | SAMPLES_STACK,
  HAS_TIME_COLUMNS = SAMPLES_TIME | TIMES_FRAMES,
  RECORDS_FRAMES = USES_FRAME_ROWS | USES_TIMELINE,
  READS_CLOCK = TIMES_FRAMES | USES_TIMELINE,
  // The settings about calls, and `attach`, apply to these tools.
  MEASURES_TIME = HAS_TIME_COLUMNS | USES_TIMELINE
};

// The columns of HAS_TIME_COLUMNS. Inclusive time is summed up for the result, so the store has
// other use for its column: self time that any thread may add, such as waits.
enum { CALLS_COLUMN, INCLUSIVE_COLUMN, SELF_COLUMN, TIMED_COLUMNS };
enum { SHARED_SELF_COLUMN = INCLUSIVE_COLUMN };

// How the values of a column combine. A store has a least value inverted and a most plus 1, so that
// both only rise, and 0 is none.
typedef enum { MERGE_SUM, MERGE_LEAST, MERGE_MOST } Merging;

typedef struct {
  uint8_t services, column_count;
  // Places that never ran get records too, and a record has only the columns counted there.
  uint8_t keeps_zeros;
  // The last so many columns are the core's: the bytes sent, and then the events.
  uint8_t extra_count;
  // A Merging for each column.
  uint8_t mergings[MOST_OWN_COLUMNS];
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

static inline unsigned shape_own_columns(const ToolShape *shape) {
  return (unsigned)(shape->column_count - shape->extra_count);
}

static inline unsigned shape_event_count(const ToolShape *shape) {
  return shape->extra_count ? shape->extra_count - 1U : 0;
}

// Names the tool in a count table. It leaves out the layout, which may differ in GPU code.
static inline uint64_t shape_count_key(const ToolShape *shape) {
  uint64_t hash = hash_string(HASH_SEED, shape_text(shape, SHAPE_NAME));
  const char *text = shape_text(shape, SHAPE_LABEL_KEY);
  for (unsigned i = 0; i <= shape_own_columns(shape); i++, text += __builtin_strlen(text) + 1)
    hash = hash_string(hash, text);
  return hash;
}

static inline bool shape_has(const ToolShape *shape, unsigned any_of_services) {
  return shape->services & any_of_services;
}

#endif
