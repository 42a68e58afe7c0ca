#include "report/read/timeline.h"

#include "abi/result_format.h"
#include "report/progress.h"

static Process *process_of(EventTaker *taker, uint64_t pid) {
  if (pid == taker->process->pid)
    return taker->process;
  if (!map_get(&taker->others, map_number(pid + 1)))
    map_put(&taker->others, map_number(pid + 1),
            owners_process(&taker->results->owners, 0,
                           (Process){.pid = pid,
                                     .rank = taker->process->rank,
                                     .program = taker->process->program,
                                     .host = taker->process->host}));
  return map_get(&taker->others, map_number(pid + 1));
}

// In a result, a call is written when it ends, and so after its callees.
void timeline_take(EventTaker *taker, const ResultEvent *event) {
  Results *results = taker->results;
  EventKind kind = {results_intern(results, event->name), results_intern(results, event->category),
                    (char)event->phase, event->is_continued};
  int64_t position = (int64_t)results->events.count;
  spool_add(&results->events,
            (Span){owners_thread(&results->owners, process_of(taker, event->pid), event->tid),
                   spool_kind(&results->events, kind), event->start_ns, event->end_ns,
                   event->amount, taker->has_callers_first ? position : -position});
}

static uint64_t read_time(const Reader *reader, const cJSON *object, const char *key,
                          Presence presence) {
  enum { NANOSECOND_DECIMALS = 3 };
  return reader_scaled(reader, reader_member(reader, object, key, cJSON_IsNumber, presence),
                       NANOSECOND_DECIMALS);
}

static void read_name(EventTaker *taker, const Reader *reader, const cJSON *arguments,
                      const ResultEvent *event) {
  Process *process = process_of(taker, event->pid);
  if (string_equals(event->name, "thread_name"))
    owners_thread(&taker->results->owners, process, event->tid)->name =
        results_intern(taker->results, reader_string(reader, arguments, "name"));
  else if (string_equals(event->name, "process_name") && !*process->host)
    process->program = results_intern(taker->results, reader_string(reader, arguments, "name"));
}

static void read_event(const Reader *reader, const cJSON *node, void *context) {
  static const cJSON no_arguments = {.type = cJSON_Object};
  EventTaker *taker = context;
  const char *phase = reader_string(reader, node, "ph");
  if (!string_is_one_of(phase, "X C i M"))
    return;
  const cJSON *category = reader_member(reader, node, "cat", cJSON_IsString, OPTIONAL),
              *arguments = reader_member(reader, node, "args", cJSON_IsObject,
                                         *phase == 'X' || *phase == 'i' ? OPTIONAL : REQUIRED);
  arguments = arguments ? arguments : &no_arguments;
  uint64_t start =
      taker->origin_ns + read_time(reader, node, "ts", *phase == 'M' ? OPTIONAL : REQUIRED);
  ResultEvent event = {
      *phase,
      reader_string(reader, node, "name"),
      category ? category->valuestring : "",
      reader_count(reader, node, "pid", REQUIRED),
      reader_count(reader, node, "tid", REQUIRED),
      start,
      start + read_time(reader, node, "dur", *phase == 'X' ? REQUIRED : OPTIONAL),
      reader_count(reader, arguments, *phase == 'C' ? "value" : RESULT_BYTES_SENT_KEY, OPTIONAL),
      reader_count(reader, arguments, "continued", OPTIONAL)};
  if (*phase == 'i')
    event.end_ns = taker->origin_ns + read_time(reader, arguments, "until", OPTIONAL);
  if (*phase == 'M')
    read_name(taker, reader, arguments, &event);
  else if (*phase != 'i' || string_equals(event.name, RESULT_LOSS))
    timeline_take(taker, &event);
}

void timeline_read(Results *results, Process *process, Document *document, const cJSON *result) {
  const Reader *reader = &document->outline;
  EventTaker taker = {results, process,
                      .has_callers_first = cJSON_IsTrue(reader_member(
                          reader, result, TIMELINE_SORTED_KEY, cJSON_IsBool, OPTIONAL)),
                      .origin_ns = read_time(reader, result, TIMELINE_ORIGIN_KEY, OPTIONAL)};
  document_visit(document, reader_member(reader, result, "traceEvents", cJSON_IsArray, REQUIRED),
                 read_event, &taker);
  READER_FOR_EACH(loss, reader, result, RESULT_LOSSES_KEY)
  read_event(reader, loss, &taker);
  map_finish(&taker.others);
}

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
  VECTOR(Row *) open;
  // The time up to here has been given to rows.
  uint64_t now_ns;
  Span loss;
  // From rows past the deepest path to how many of their calls are open.
  Map recursions;
} PathMaker;

static void add_time(PathMaker *maker, Row *row, const Owner *thread, uint64_t nanoseconds) {
  row->values[SELF_COLUMN] += nanoseconds;
  results_add_share(maker->results, &maker->results->records, row->key, thread, nanoseconds);
}

static Row *callee_row(PathMaker *maker, const char *function, const char *category,
                       const Owner *thread) {
  Results *results = maker->results;
  size_t depth = maker->open.count < RESULT_DEEPEST_PATH ? maker->open.count : RESULT_DEEPEST_PATH;
  Row *row = row_set_get(
      &results->records.set, depth ? maker->open.items[depth - 1] : &results->root,
      (Key){function, no_text, no_text, category, .owner = results_owner(results, thread)});
  row->present |= (1U << TIMED_COLUMNS) - 1;
  return row;
}

// While calls were being dropped, it is not known whose the time was.
static void pass_time(PathMaker *maker, const Owner *thread, uint64_t until_ns) {
  uint64_t from_ns = maker->now_ns;
  maker->now_ns = until_ns;
  if (!maker->open.count || until_ns <= from_ns)
    return;
  uint64_t lost_from = from_ns > maker->loss.start_ns ? from_ns : maker->loss.start_ns,
           lost_until = until_ns < maker->loss.end_ns ? until_ns : maker->loss.end_ns;
  uint64_t lost =
      maker->loss.thread == thread && lost_from < lost_until ? lost_until - lost_from : 0;
  add_time(maker, *vector_last(&maker->open), thread, until_ns - from_ns - lost);
  if (!lost)
    return;
  Row *unknown = callee_row(maker, results_intern(maker->results, RESULT_UNKNOWN), no_text, thread);
  unknown->values[INCLUSIVE_COLUMN] += lost;
  add_time(maker, unknown, thread, lost);
}

// Returns how many of the row's calls were open before.
static uintptr_t count_recursion(PathMaker *maker, Row *row, int step) {
  if (maker->open.count < RESULT_DEEPEST_PATH)
    return 0;
  uintptr_t count = (uintptr_t)map_get(&maker->recursions, row);
  map_put(&maker->recursions, row, map_number(count + (uintptr_t)step));
  return count;
}

static void begin_path(const Span *span, void *context) {
  PathMaker *maker = context;
  if (span->kind->phase == EVENT_LOSS)
    maker->loss = *span;
  if (span->kind->phase != EVENT_CALL)
    return;
  pass_time(maker, span->thread, span->start_ns);
  Row *row = callee_row(maker, span->kind->name, span->kind->category, span->thread);
  row->values[CALLS_COLUMN] += !span->kind->is_continued;
  row->values[INCLUSIVE_COLUMN] +=
      count_recursion(maker, row, 1) ? 0 : span->end_ns - span->start_ns;
  if (span->amount) {
    unsigned metric = layout_add_extra(&maker->results->layout, RESULT_BYTES_SENT_KEY);
    row->values[metric] += span->amount;
    row->present |= 1U << metric;
  }
  vector_push(&maker->open, row);
}

static void end_path(const Span *call, void *context) {
  PathMaker *maker = context;
  pass_time(maker, call->thread, call->end_ns);
  Row *row = maker->open.items[--maker->open.count];
  count_recursion(maker, row, -1);
}

void timeline_form_paths(Results *results) {
  progress_begin("nesting the calls");
  spool_seal(&results->events);
  PathMaker maker = {.results = results};
  timeline_visit(results, &(TimelineVisitor){begin_path, end_path}, &maker);
  vector_finish(&maker.open);
  map_finish(&maker.recursions);
}
