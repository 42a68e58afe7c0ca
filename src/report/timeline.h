// The events of timelines, and the call paths that their nesting implies.
#ifndef REPORT_TIMELINE_H
#define REPORT_TIMELINE_H

#include "report/rows.h"

// A zeroed timeline is empty.
typedef struct {
  // Kept to be written again.
  cJSON *events;
  // From process ids to the result that has each, which is known by its number.
  StringMap owners;
  uintptr_t result_count;
} Timeline;

// Takes the events of one result, and adds their paths under `root`.
void timeline_add(Timeline *timeline, RowSet *paths, Row *root, StringMap *strings,
                  const Reader *reader, cJSON *events);
void timeline_finish(Timeline *timeline);

#endif
