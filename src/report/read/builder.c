#include "report/read/builder.h"

#include "support/diagnostic.h"

static void note_build(const Report *report, Results *results, const Provenance *source) {
  const char *program = results_intern(results, source->program);
  if (source->build && !results->build) {
    results->build = source->build;
    results->program = program;
  }
  if (!source->build || source->build == results->build || results->mixes_builds)
    return;
  results->mixes_builds = true;
  // Coverage is usually of many test programs. Its checksums tell if their sources differ.
  // The command of a run, such as `make check`, may start many programs too.
  if (results_are_of_coverage(results) || (report->run && program != results->program))
    return;
  diagnose(SEVERITY_WARNING,
           "%s: this result of %s is merged with one of a different %s %s\n"
           "To compare them instead, use --diff.",
           source->name, program, program == results->program ? "build of" : "program,",
           results->program);
}

static bool is_by_kernel(const Results *results) {
  return results->request->division == BY_KERNEL && results->layout.kind == RECORDS_BY_SITE;
}

static bool has_launches(const Results *results) {
  return is_by_kernel(results) && !layout_names_kernels(&results->layout);
}

// A listing has no process.
static void note_run(const Report *report, Runs *runs, const Provenance *source, Process *process) {
  if (report->run)
    process->run_position = runs_add_known(runs, report->run) + 1;
  else if (source->run_count)
    runs->reported_count += source->run_count;
  else if (source->process_count > 1)
    runs->has_uncounted = true;
  else
    process->is_piled = source->process_count;
  if (!report->has_several_runs)
    process->run_position = 0;
}

Builder builder_open(Report *report, const char *tool, Layout *layout, const Provenance *source) {
  Results *results = report_section(report, tool, layout, source->is_slowed);
  if (has_launches(results))
    results_add_metric(results, RESULT_LAUNCHES_KEY);
  report->begun_count++;
  note_build(report, results, source);
  ResultsOfBuild *of_build = pool_get(&results->builds, &source->build);
  *(source->lacks_unrun ? &of_build->has_partial : &of_build->has_whole) = true;
  of_build->program = results_intern(results, source->program);
  results->unfinished_count += source->unfinished_count;
  results->lacks_shares |= source->process_count > 1 && results->layout.kind != RECORDS_IN_TIME;
  Process process = {.pid = source->pid,
                     .rank = source->rank,
                     .parent_pid = source->parent_pid,
                     .program = results_intern(results, source->program),
                     .host = results_intern(results, source->host)};
  note_run(report, &results->runs, source, &process);
  size_t known_count = results->owners.processes.count;
  Builder builder = {results,
                     .process = owners_process(&results->owners, source->identity, process)};
  // A process that has gone on to `exec` may have both a result and a store.
  if (results->owners.processes.count != known_count)
    results->process_count += source->process_count;
  return builder;
}

void builder_close(Builder *builder, const ResultTotals *totals) {
  ResultTotals *sums = &builder->results->totals;
  sums->dropped += totals->dropped;
  for (DropCause cause = 0; cause < DROP_CAUSE_COUNT; cause++)
    sums->dropped_for[cause] += totals->dropped_for[cause];
  sums->samples += totals->samples;
  sums->sampled_us += totals->sampled_us;
  sums->squared_us += totals->squared_us;
  sums->own_cost_ns += totals->own_cost_ns;
  sums->has_folded_paths |= totals->has_folded_paths;
  sums->saw_mixed_code |= totals->saw_mixed_code;
  vector_finish(&builder->open);
  map_finish(&builder->other_processes);
}

static Location locate_code(Results *results, const ResultCode *code, LocationKind kind) {
  Location location = location_of_kind(kind);
  location.mapping = pool_get(
      &results->mappings,
      &(Mapping){results_intern_path(results, code->object), results_intern(results, code->object),
                 results_intern(results, code->identity), *code->identity ? 0 : code->modified});
  location.address = code->address;
  return location;
}

Location builder_locate(Builder *builder, const ResultPlace *place, LocationKind kind) {
  Results *results = builder->results;
  if (place->code.object && kind == AT_SAMPLED_LINE)
    return locate_code(results, &place->code, AT_SAMPLED_CODE);
  if (place->code.object && kind == AT_CALL)
    return locate_code(results, &place->code, place->is_same_frame ? AT_SAME_FRAME : AT_CODE);
  Location location = location_of_kind(kind == AT_CALL && place->is_line ? AT_LINE : kind);
  location.function = results_intern(results, place->function);
  location.file = results_intern_path(results, place->file);
  location.category = results_intern(results, place->category);
  location.line = place->line;
  return location;
}

// The limit bounds all recursion over paths. Inlined calls make them longer than the core's.
bool builder_takes_depth(const Builder *builder, uint64_t depth) {
  enum { DEEPEST = 32 * RESULT_DEEPEST_PATH };
  return depth >= 1 && depth <= builder->open.count + 1 && depth <= DEEPEST;
}

static Record *add_values(Builder *builder, const Path *path, const Owner *owner,
                          const uint64_t *values, MetricSet present) {
  Results *results = builder->results;
  Record *record = profile_record(&results->pending, path, owner);
  layout_add_values(&results->layout, record->values, &record->present, values, present);
  return record;
}

static const Owner *thread_of(Builder *builder, uint64_t id) {
  return owners_thread(&builder->results->owners, builder->process, id);
}

// The threads' shares need not add up to the whole, so their process gets what is left.
static void add_shares(Builder *builder, const Path *path, const ResultRecord *record,
                       uint64_t *rest) {
  const Layout *layout = &builder->results->layout;
  MetricSet shared = 0;
  for (unsigned i = 0; i < layout->metrics.count && i < MOST_OWN_COLUMNS; i++)
    shared |= (MetricSet)(!layout->metrics.items[i].is_extra && !layout->metrics.items[i].merging)
              << i;
  shared &= record->present;
  FOR_EACH (share, &record->shares) {
    add_values(builder, path, thread_of(builder, share->thread), share->values, shared);
    for (unsigned i = 0; i < MOST_OWN_COLUMNS; i++)
      rest[i] -= shared >> i & 1 ? share->values[i] : 0;
  }
}

static void add_site(Builder *builder, const ResultRecord *record, const Path *path) {
  Results *results = builder->results;
  uint64_t values[MOST_METRICS] = {0};
  memcpy(values, record->values, results->layout.metrics.count * sizeof *values);
  MetricSet present = record->present;
  bool is_of_gpu = *record->kernel || layout_names_kernels(&results->layout);
  const Owner *owner = thread_of(builder, is_of_gpu ? 0 : record->thread);
  if (has_launches(results)) {
    unsigned launches = results_add_metric(results, RESULT_LAUNCHES_KEY);
    values[launches] = record->launches;
    present |= (MetricSet)(record->launches != 0) << launches;
  }
  if (is_by_kernel(results)) {
    const char *kernel = layout_names_kernels(&results->layout) ? record->label : record->kernel;
    owner =
        owners_kernel(&results->owners, results_intern(results, *kernel ? kernel : RESULT_HOST));
  } else if (record->shares.count && !is_of_gpu) {
    add_shares(builder, path, record, values);
    owner = builder->process->as_process;
  }
  Record *sum = add_values(builder, path, owner, values, present);
  FOR_EACH (way, &record->ways)
    profile_add_way(&results->pending, sum, *way);
}

// From a path to one under it.
static void move_time(Builder *builder, const Path *path, Location line, uint64_t nanoseconds) {
  enum { TIMES = 1U << INCLUSIVE_COLUMN | 1U << SELF_COLUMN };
  if (builder->results->layout.metrics.count < TIMED_COLUMNS)
    return;
  add_values(builder, path, builder->thread, (uint64_t[]){0, -nanoseconds, -nanoseconds}, TIMES);
  add_values(builder, profile_path(&builder->results->pending, path, &line), builder->thread,
             (uint64_t[]){0, nanoseconds, nanoseconds}, TIMES);
}

// A result has the whole of an inclusive value, and the model only each path's own part.
static void take_from_caller(Builder *builder, const Path *caller, const ResultRecord *record) {
  MetricSet inclusive = layout_inclusive_metrics(&builder->results->layout) & record->present;
  for (MetricSet rest = caller ? inclusive : 0; rest; rest &= rest - 1) {
    Record *own = profile_record(&builder->results->pending, caller, builder->thread);
    own->values[__builtin_ctz(rest)] -= record->values[__builtin_ctz(rest)];
    own->present |= inclusive;
  }
}

static void add_to_path(Builder *builder, const Path *path, const ResultRecord *record) {
  Results *results = builder->results;
  const Layout *layout = &results->layout;
  MetricSet left_out = builder->rank.loses_peak ? metric_set_of(layout->peak) : 0;
  Record *sum =
      add_values(builder, path, builder->thread, record->values, record->present & ~left_out);
  if (!builder->rank.loses_history)
    profile_add_history(&results->pending, sum, record->history);
  results->lacks_lost |= layout->level && record->values[layout->level - 1] &&
                         metric_set_of(layout->lost) & ~record->present;
}

// An instruction is a record under the path until it is looked up.
static void add_call_line(Builder *builder, const Path *path, const ResultPlace *line) {
  Results *results = builder->results;
  Profile *pending = &results->pending;
  if (line->code.object) {
    Location code = locate_code(results, &line->code, AT_CALLING_CODE);
    profile_record(pending, profile_path(pending, path, &code), builder->thread);
  } else {
    profile_add_call_line(pending, profile_record(pending, path, builder->thread),
                          results_intern_path(results, line->file), line->line);
  }
}

static void note_checksum(Results *results, const char *path, uint32_t checksum) {
  SourceFile *file = pool_get(&results->sources, &path);
  file->has_versions |= file->checksum && file->checksum != checksum;
  file->checksum = checksum;
}

static const Path *open_path(Builder *builder, const ResultRecord *record,
                             const Location *location) {
  builder->open.count = record->depth - 1;
  const Path *path =
      profile_path(&builder->results->pending,
                   builder->open.count ? *vector_last(&builder->open) : NULL, location);
  vector_push(&builder->open, path);
  FOR_EACH (line, &record->call_lines)
    add_call_line(builder, path, line);
  return path;
}

// Its locations must equal those that are made from the events, or its lines of call are lost. It
// must not add a thread to the timeline.
static void add_path_of_timeline(Builder *builder, const ResultRecord *record, Location location) {
  if (record->depth == 1)
    builder->thread = record->thread && builder->process->pid ? thread_of(builder, record->thread)
                                                              : builder->process->as_process;
  if (record->depth)
    open_path(builder, record, &location);
}

void builder_add_record(Builder *builder, const ResultRecord *record, Location location) {
  Results *results = builder->results;
  if (results->layout.kind == RECORDS_IN_TIME) {
    add_path_of_timeline(builder, record, location);
    return;
  }
  location.label = results_intern(results, record->label);
  if (record->recording && results->layout.level)
    builder->rank = recordings_add(results, builder->process, record->recording);
  if (record->checksum)
    note_checksum(results, location.file, record->checksum);
  if (!record->depth) {
    location.origin = record->is_uncompiled ? ORIGIN_UNCOMPILED : location.origin;
    add_site(builder, record, profile_path(&results->pending, NULL, &location));
    return;
  }
  if (record->depth == 1)
    builder->thread = thread_of(builder, record->thread);
  const Path *path = open_path(builder, record, &location);
  add_to_path(builder, path, record);
  take_from_caller(builder, path->caller, record);
  FOR_EACH (sample, &record->samples)
    move_time(builder, path, builder_locate(builder, &sample->place, AT_SAMPLED_LINE),
              sample->nanoseconds);
}

// The unknown call ends up with no time, and so shows nowhere.
void builder_add_loose_line(Builder *builder, const ResultPlace *line, uint64_t nanoseconds) {
  Location unknown = location_of_kind(AT_CALL);
  unknown.function = results_intern(builder->results, RESULT_UNKNOWN);
  builder->thread = thread_of(builder, 0);
  move_time(builder, profile_path(&builder->results->pending, NULL, &unknown),
            builder_locate(builder, line, AT_SAMPLED_LINE), nanoseconds);
}

static Locations locate_path(Builder *builder, ResultPath path) {
  Locations calls = {0};
  FOR_EACH (call, &path)
    vector_push(&calls, builder_locate(builder, call, AT_CALL));
  return calls;
}

static Mentions locate_mentions(Builder *builder, ResultMentions found) {
  Mentions mentions = {0};
  FOR_EACH (each, &found) {
    vector_push(&mentions, (Mention){builder_locate(builder, &each->place, AT_SITE),
                                     locate_path(builder, each->path)});
    vector_last(&mentions)->place.label = results_intern(builder->results, each->text);
  }
  return mentions;
}

static bool add_span(Builder *builder, const ResultOwnRow *row) {
  enum { TRACK, NAME, START, KEY_COUNT };
  if (row->keys.count != KEY_COUNT || row->values.count != 1)
    return false;
  Results *results = builder->results;
  uint64_t start = strtoull(row->keys.items[START].text, NULL, 10) % INT64_MAX;
  spool_add(
      &results->events,
      (Span){owners_track(&results->owners, builder->process,
                          results_intern(results, row->keys.items[TRACK].text)),
             spool_kind(&results->events,
                        (EventKind){results_intern(results, row->keys.items[NAME].text),
                                    results_intern(results, "gpu"), no_text, .phase = EVENT_CALL}),
             start, start + row->values.items[0] % INT64_MAX,
             .seniority = (int64_t)results->events.count});
  return true;
}

bool builder_add_own_row(Builder *builder, const ResultOwnRow *found) {
  if (string_equals(found->table, RESULT_SPANS_TABLE) &&
      builder->results->layout.kind != RECORDS_IN_TIME)
    return add_span(builder, found);
  FOR_EACH (table, &builder->results->own_tables) {
    const Layout *layout = &(*table)->layout;
    if (!string_equals((*table)->tool, found->table) || found->keys.count != layout->keys.count ||
        found->values.count > layout->metrics.count || found->values.count > MOST_OWN_COLUMNS)
      continue;
    OwnRow row = {*table, .keys = locate_mentions(builder, found->keys)};
    for (size_t i = 0; i < found->values.count; i++)
      row.values[i] = found->values.items[i];
    results_add_own_row(builder->results, &row);
    return true;
  }
  return false;
}

void builder_add_finding(Builder *builder, const ResultFinding *found) {
  Results *results = builder->results;
  Finding finding = {builder_locate(builder, &found->place,
                                    found->kind == FINDING_OF_HOLDER && found->place.code.object
                                        ? AT_CALL
                                        : AT_SITE),
                     results_intern(results, found->format),
                     found->count,
                     locate_path(builder, found->path),
                     found->kind,
                     found->amount,
                     found->key,
                     locate_mentions(builder, found->notes)};
  finding.place.label = results_intern(results, found->message);
  results_add_finding(results, &finding);
  mentions_finish(&finding.notes);
  vector_finish(&finding.path);
}

void builder_add_caution(Builder *builder, const char *text) {
  texts_add(&builder->results->cautions, results_intern(builder->results, text));
}

Process *builder_process(Builder *builder, uint64_t pid) {
  const Process *own = builder->process;
  if (pid == own->pid)
    return builder->process;
  if (!map_get(&builder->other_processes, map_number(pid % UINT64_MAX + 1)))
    map_put(
        &builder->other_processes, map_number(pid % UINT64_MAX + 1),
        owners_process(
            &builder->results->owners, 0,
            (Process){.pid = pid, .rank = own->rank, .program = own->program, .host = own->host}));
  return map_get(&builder->other_processes, map_number(pid % UINT64_MAX + 1));
}

// In a result, a call is written when it ends, and so after its callees.
void builder_add_event(Builder *builder, const ResultEvent *event) {
  Results *results = builder->results;
  EventKind kind = {results_intern(results, event->name),
                    results_intern(results, event->category),
                    results_intern_path(results, event->file),
                    event->line,
                    (char)event->phase,
                    event->is_continued};
  int64_t position = (int64_t)results->events.count;
  results->events.has_bytes_sent |= event->phase == EVENT_CALL && event->amount;
  spool_add(
      &results->events,
      (Span){owners_thread(&results->owners, builder_process(builder, event->pid), event->tid),
             spool_kind(&results->events, kind), event->start_ns, event->end_ns, event->amount,
             builder->has_callers_first ? position : -position});
}

void builder_name_thread(Builder *builder, Process *process, uint64_t id, const char *name) {
  owners_thread(&builder->results->owners, process, id)->name =
      results_intern(builder->results, name);
}
