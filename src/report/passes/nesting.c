#include "report/passes/nesting.h"

#include "report/progress.h"

typedef struct {
  const TimelineVisitor *visitor;
  void *context;
  VECTOR(Span) open;
} Nester;

static bool encloses(const Span *outer, const Span *inner) {
  return outer->thread == inner->thread && inner->end_ns <= outer->end_ns;
}

// A null span ends all.
static void nest(const Span *span, void *context) {
  Nester *nester = context;
  for (; nester->open.count && !(span && encloses(vector_last(&nester->open), span));
       nester->open.count--)
    nester->visitor->end(vector_last(&nester->open), nester->context);
  if (span)
    nester->visitor->begin(span, nester->context);
  if (span && span->kind->phase == EVENT_CALL)
    vector_push(&nester->open, *span);
}

void timeline_visit(const Results *results, const TimelineVisitor *visitor, void *context) {
  Nester nester = {visitor, context, {0}};
  spool_visit(&results->events, nest, &nester);
  nest(NULL, &nester);
  vector_finish(&nester.open);
}

typedef struct {
  Results *results;
  void (*after_thread)(void *context);
  void *context;
  const Owner *thread;
  VECTOR(Record *) open;
  // The time up to here has been given to records.
  uint64_t now_ns;
  Span loss;
  unsigned bytes_sent;
} PathMaker;

static void add_time(Record *record, uint64_t nanoseconds) {
  record->values[INCLUSIVE_COLUMN] += nanoseconds;
  record->values[SELF_COLUMN] += nanoseconds;
}

static Record *callee_record(PathMaker *maker, Location call) {
  Profile *profile = &maker->results->pending;
  size_t depth = maker->open.count < RESULT_DEEPEST_PATH ? maker->open.count : RESULT_DEEPEST_PATH;
  Record *record = profile_record(
      profile, profile_path(profile, depth ? maker->open.items[depth - 1]->path : NULL, &call),
      maker->thread);
  record->present |= (1U << TIMED_COLUMNS) - 1;
  return record;
}

// While calls were being dropped, it is not known whose the time was.
static void pass_time(PathMaker *maker, uint64_t until_ns) {
  uint64_t from_ns = maker->now_ns;
  maker->now_ns = until_ns;
  if (!maker->open.count || until_ns <= from_ns)
    return;
  uint64_t lost_from = from_ns > maker->loss.start_ns ? from_ns : maker->loss.start_ns,
           lost_until = until_ns < maker->loss.end_ns ? until_ns : maker->loss.end_ns;
  uint64_t lost =
      maker->loss.thread == maker->thread && lost_from < lost_until ? lost_until - lost_from : 0;
  add_time(*vector_last(&maker->open), until_ns - from_ns - lost);
  if (!lost)
    return;
  Location unknown = location_of_kind(AT_CALL);
  unknown.function = results_intern(maker->results, RESULT_UNKNOWN);
  add_time(callee_record(maker, unknown), lost);
}

static void begin_path(const Span *span, void *context) {
  PathMaker *maker = context;
  // The time on other tracks is no thread's.
  if (span->thread->tid >= FIRST_TRACK_ID)
    return;
  if (span->thread != maker->thread)
    maker->after_thread(maker->context);
  maker->thread = span->thread;
  if (span->kind->phase == EVENT_LOSS)
    maker->loss = *span;
  if (span->kind->phase != EVENT_CALL)
    return;
  pass_time(maker, span->start_ns);
  Record *record = callee_record(maker, event_kind_locate(span->kind));
  record->values[CALLS_COLUMN] += !span->kind->is_continued;
  if (span->amount) {
    record->values[maker->bytes_sent] += span->amount;
    record->present |= 1U << maker->bytes_sent;
  }
  vector_push(&maker->open, record);
}

static void end_path(const Span *call, void *context) {
  PathMaker *maker = context;
  if (call->thread->tid >= FIRST_TRACK_ID)
    return;
  pass_time(maker, call->end_ns);
  maker->open.count--;
}

void nesting_form_paths(Results *results, void (*after_thread)(void *context), void *context) {
  progress_begin("nesting the calls");
  spool_seal(&results->events);
  PathMaker maker = {results, after_thread, .context = context};
  if (results->events.has_bytes_sent)
    maker.bytes_sent = results_add_metric(results, RESULT_BYTES_SENT_KEY);
  timeline_visit(results, &(TimelineVisitor){begin_path, end_path}, &maker);
  vector_finish(&maker.open);
}

static bool has_calls(void *context, Locations *frames, Record *record) {
  (void)context;
  (void)frames;
  return record->present;
}

void nesting_drop_unused_paths(Results *results) {
  profile_rewrite(&results->profile, has_calls, NULL);
}
