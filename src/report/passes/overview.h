// Joins several tools' results for one program, with a row for each function. Its columns come from
// whichever tool has their keys.
#ifndef REPORT_PASSES_OVERVIEW_H
#define REPORT_PASSES_OVERVIEW_H

#include "report/model/results.h"
#include "support/json_writer.h"

typedef enum {
  OVERVIEW_TIME,
  OVERVIEW_CALLS,
  OVERVIEW_FLOPS,
  OVERVIEW_BYTES,
  OVERVIEW_MISSES,
  OVERVIEW_MEMORY_BYTES,
  OVERVIEW_ALLOCATIONS,
  // These are quotients of the others.
  OVERVIEW_FLOP_RATE,
  OVERVIEW_BYTE_RATE,
  OVERVIEW_INTENSITY,
  OVERVIEW_COLUMN_COUNT
} OverviewColumn;

typedef struct {
  const char *key, *heading;
  // The keys of the tools' columns whose sum it is; or null for a quotient.
  const char *sources;
  OverviewColumn dividend, divisor;
  // Takes the place of `sources` where the rows are kernels, unless it is null.
  const char *kernel_sources;
} OverviewRule;

extern const OverviewRule overview_rules[OVERVIEW_COLUMN_COUNT];

typedef struct {
  // The overview's own. The name is as the report's text shows it.
  const char *function, *name, *file;
  const char *first_tool;
  // For one run. It is NaN where it is not known.
  double values[OVERVIEW_COLUMN_COUNT];
  // The one that --metric names, or 0.
  double chosen;
  // Some of its calls were inlined, and are not counted.
  bool is_inlined;
} OverviewRow;

typedef struct {
  // The rows that are to be shown, and how many more there are. None if there is nothing to join.
  VECTOR(OverviewRow) rows;
  size_t rest_count;
  bool has_column[OVERVIEW_COLUMN_COUNT];
  Strings notes;
  StringMap strings;
} Overview;

Overview overview_build(const Report *report);
// As the members "overview" and "overview_notes", if it has rows.
void overview_write(JsonWriter *json, const Overview *overview);
void overview_finish(Overview *overview);

#endif
