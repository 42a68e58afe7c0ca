// Hands on all that a store holds for one tool, whose shape must be intact.
#ifndef ABI_WALK_TOOL_H
#define ABI_WALK_TOOL_H

#include "abi/walk_events.h"

// Visits the tool's records, or the calls and values of its timeline.
ResultTotals walk_records(Walk *walk, const StoreTool *tool);

// The lists that follow a result's records, in order. Each row has a key, and a name under which
// the list has a `walk_` function here and an `earlier_` field in StoreTool.
#define LISTS_AFTER_RECORDS(ROW)                                                                   \
  ROW("findings", findings)                                                                        \
  ROW(RESULT_HOLDERS_KEY, holders)                                                                 \
  ROW(RESULT_TRAFFIC_KEY, traffic)                                                                 \
  ROW(RESULT_OWN_ROWS_KEY, own_rows)                                                               \
  ROW(RESULT_CALL_PATHS_KEY, call_paths)                                                           \
  ROW(RESULT_CAUTIONS_KEY, cautions)
#define DECLARE_WALK(key, name) void walk_##name(Walk *walk, const StoreTool *tool);
LISTS_AFTER_RECORDS(DECLARE_WALK)

void walk_threads(Walk *walk);

// What follows the first `part` in `whole`, or null. The core has no strstr.
static inline const char *text_after_first(const char *whole, const char *part) {
  size_t length = 0;
  while (part[length])
    if (whole[length] == part[length])
      length++;
    else if (*whole++)
      length = 0;
    else
      return NULL;
  return whole + length;
}

#endif
