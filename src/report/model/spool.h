// Any number of a timeline's events, given back in order. All but a fixed amount wait in a file.
#ifndef REPORT_MODEL_SPOOL_H
#define REPORT_MODEL_SPOOL_H

#include "report/model/locations.h"
#include "report/model/owners.h"

#include <stdio.h>

// What many events have in common.
typedef struct {
  // As in ResultEvent.
  const char *name, *category, *file;
  uint32_t line;
  char phase;
  bool is_continued;
} EventKind;

typedef struct {
  const Owner *thread;
  const EventKind *kind;
  uint64_t start_ns, end_ns, amount;
  // Of two calls that begin and end together, the one that has the smaller is the caller.
  int64_t seniority;
} Span;

static inline Location event_kind_locate(const EventKind *kind) {
  Location call = location_of_kind(AT_CALL);
  call.function = kind->name;
  call.category = kind->category;
  call.file = kind->file;
  call.line = kind->line;
  return call;
}

// A zeroed one is empty.
typedef struct {
  VECTOR(Span) recent;
  // Sorted runs, which are all as long but for the last.
  FILE *file;
  uint64_t count, earliest_ns;
  bool has_bytes_sent;
  // From names to lists of their kinds.
  Map kinds_by_name;
  VECTOR(struct KindEntry *) kinds;
} Spool;

// The spool's own copy. Equal strings must be the same pointer.
const EventKind *spool_kind(Spool *spool, EventKind kind);
void spool_add(Spool *spool, Span span);
// Nothing can be added afterwards.
void spool_seal(Spool *spool);

typedef void SpanVisitor(const Span *span, void *context);

// Thread by thread. A thread's losses come first, and then the rest by time, callers first.
void spool_visit(const Spool *spool, SpanVisitor *visit, void *context);
void spool_finish(Spool *spool);

#endif
