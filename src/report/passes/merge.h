// Adds the pending records to what is known of all the results.
#ifndef REPORT_PASSES_MERGE_H
#define REPORT_PASSES_MERGE_H

#include "report/model/results.h"

// Before any record is left out, so that every share is of the whole run.
void merge_note_wholes(Results *results);
// It leaves none pending.
void merge_pending(Results *results);

#endif
