#include "report/passes/tracks.h"

#include "report/passes/growth.h"

static void adopt_span(const Span *span, void *context) {
  Results *timeline = context;
  Span own = *span;
  own.thread =
      owners_track(&timeline->owners, results_adopt_process(timeline, span->thread->process),
                   results_intern(timeline, span->thread->name));
  own.kind =
      spool_kind(&timeline->events, (EventKind){results_intern(timeline, span->kind->name),
                                                results_intern(timeline, span->kind->category),
                                                no_text, .phase = span->kind->phase});
  spool_add(&timeline->events, own);
}

void tracks_gather(Report *report) {
  Results *timeline = NULL;
  FOR_EACH (results, report)
    timeline = (*results)->layout.kind == RECORDS_IN_TIME ? *results : timeline;
  FOR_EACH (results, report) {
    if ((*results)->layout.kind == RECORDS_IN_TIME)
      continue;
    growth_add_tracks(timeline ? timeline : *results, *results);
    spool_seal(&(*results)->events);
    if (!timeline)
      continue;
    spool_visit(&(*results)->events, adopt_span, timeline);
    spool_finish(&(*results)->events);
    (*results)->events = (Spool){0};
  }
}
