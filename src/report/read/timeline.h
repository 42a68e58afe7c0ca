// The events of timelines, and the call paths that their nesting implies.
#ifndef REPORT_READ_TIMELINE_H
#define REPORT_READ_TIMELINE_H

#include "abi/result_writer.h"
#include "report/read/document.h"
#include "report/model/results.h"

// In a report's timeline: what has been taken off each time, in microseconds; and that callers
// come before their callees.
#define TIMELINE_ORIGIN_KEY "time_origin"
#define TIMELINE_SORTED_KEY "sorted"

// Takes the events of one result. Those that have another pid than the result are of other
// processes.
typedef struct {
  Results *results;
  Process *process;
  Map others;
  bool has_callers_first;
  uint64_t origin_ns;
} EventTaker;

void timeline_take(EventTaker *taker, const ResultEvent *event);
void timeline_read(Results *results, Process *process, Document *document, const cJSON *result);
// After the last result.
void timeline_form_paths(Results *results);

// Is told of a thread's events in order of time. A call ends after all that it encloses.
typedef struct {
  void (*begin)(const Span *span, void *context);
  void (*end)(const Span *call, void *context);
} TimelineVisitor;

void timeline_visit(const Results *results, const TimelineVisitor *visitor, void *context);

#endif
