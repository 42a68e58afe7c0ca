// The comments with which lcov and gcovr let a source keep lines and branches out of coverage.
#ifndef REPORT_PASSES_MARKERS_H
#define REPORT_PASSES_MARKERS_H

#include "support/text.h"

// A set of these.
enum { EXCLUDES_LINE = 1, EXCLUDES_BRANCHES = 2 };
typedef uint8_t Exclusion;

// For each line, from the first.
typedef VECTOR(Exclusion) Markers;

// It takes the text apart. A marker that lacks its partner gets a warning, and has no effect.
Markers markers_find(const char *path, Text *source);

static inline Exclusion markers_at(const Markers *markers, uint32_t line) {
  return line && line <= markers->count ? markers->items[line - 1] : 0;
}

#endif
