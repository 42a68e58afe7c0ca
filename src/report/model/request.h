// What a report is asked to hold, and how.
#ifndef REPORT_MODEL_REQUEST_H
#define REPORT_MODEL_REQUEST_H

#include "support/text.h"

typedef enum { UNDIVIDED, BY_PROCESS, BY_RANK, BY_THREAD, BY_KERNEL } Division;
// From BY_PROCESS on.
#define DIVISION_NAMES "process rank thread kernel"

typedef struct {
  // Null for all.
  const char *tool;
  Division division;
  // The most rows of a table; 0 for all.
  size_t top;
  bool shows_tree, has_full_names;
  // Each is OLD=NEW, for the start of a path.
  Strings moves;
  // Files and folders that a page may hold, whatever they are.
  Strings embedded;
} Request;

#endif
