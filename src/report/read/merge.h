// Adds what a result file holds to a report. Problems are fatal.
#ifndef REPORT_READ_MERGE_H
#define REPORT_READ_MERGE_H

#include "report/read/document.h"
#include "report/model/results.h"

// Where one result went. Both are null if its tool is not wanted.
typedef struct {
  Results *results;
  Process *process;
} Merged;

// The document is a result, or the report of several. Returns where the last one went.
Merged merge_document(Report *report, Document *document, bool is_unfinished);
// After the last document.
void merge_complete(Report *report);

#endif
