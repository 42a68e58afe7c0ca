// The call paths that the nesting of a timeline's events implies.
#ifndef REPORT_PASSES_NESTING_H
#define REPORT_PASSES_NESTING_H

#include "report/model/results.h"

// Adds them to the pending records, and calls `after_thread` whenever a thread's are whole.
void nesting_form_paths(Results *results, void (*after_thread)(void *context), void *context);

// Is told of a thread's events in order of time. A call ends after all that it encloses.
typedef struct {
  void (*begin)(const Span *span, void *context);
  void (*end)(const Span *call, void *context);
} TimelineVisitor;

void timeline_visit(const Results *results, const TimelineVisitor *visitor, void *context);
// A path may have lines of call, though the timeline has kept none of those calls.
void nesting_drop_unused_paths(Results *results);

#endif
