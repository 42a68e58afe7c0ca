#include "report/passes/merge.h"

#include "support/diagnostic.h"

void merge_note_wholes(Results *results) {
  const Layout *layout = &results->layout;
  FOR_EACH_IN_POOL (const Record, record, &results->pending.records) {
    for (unsigned i = 0; i < layout->metrics.count; i++)
      results->wholes[i] += record->values[i];
    results->present |= record->present;
    const char *category = record->path->location->category;
    if (!*category || layout->metrics.count < TIMED_COLUMNS)
      continue;
    results->overhead +=
        string_equals(category, OVERHEAD_CATEGORY) ? record->values[SELF_COLUMN] : 0;
    results->unsampled +=
        string_equals(category, RESULT_UNSAMPLED_CATEGORY) ? record->values[SELF_COLUMN] : 0;
  }
}

// As much of a path as decides the rows that it is charged to.
static const Path *copy_end(Profile *to, const Path *path) {
  const Location *location = path->location;
  bool needs_caller = location->kind == AT_SAMPLED_LINE || location->origin == ORIGIN_HEADER;
  return profile_path(to, needs_caller && path->caller ? copy_end(to, path->caller) : NULL,
                      location);
}

// Threads are compared only if they are asked for, or all of one process.
static void add_share(Results *results, const Record *record, const Path **end) {
  enum { MOST_SHARES = 1 << 22 };
  const Owner *thread = record->owner;
  uint64_t weight = layout_weight(&results->layout, record->values);
  if (!weight || results->lacks_shares || thread->kind != BY_THREAD)
    return;
  bool needs_thread = results->request->division == BY_THREAD || !thread->process->number;
  *end = *end ? *end : copy_end(&results->shares, record->path);
  profile_record(&results->shares, *end, needs_thread ? thread : thread->process->as_process)
      ->values[0] += weight;
  if (results->shares.records.count < MOST_SHARES)
    return;
  diagnose(SEVERITY_WARNING,
           "the results of %s are too many to give the least and the most of each row\n"
           "Report on fewer of them.",
           results->tool);
  results->lacks_shares = true;
}

static const Owner *owner_in_report(const Results *results, const Owner *owner) {
  Division division = results->request->division;
  if (division == UNDIVIDED || division == BY_KERNEL)
    return owner->kind == BY_KERNEL ? owner : NULL;
  return owner_widen(owner, division);
}

static const Path *copy_path(Profile *to, const Path *path) {
  return path ? profile_path(to, copy_path(to, path->caller), path->location) : NULL;
}

// The records of a kernel do not say which process, and so which run, they are from.
static void add_to_batch(Results *results, const Record *record) {
  const Process *process = record->owner->process;
  if (!process || !process->run_position || results_are_of_coverage(results))
    return;
  Profile *batch = runs_batch_of(&results->runs, &results->layout, process->run_position - 1);
  Record *sum = profile_record(batch, copy_path(batch, record->path),
                               owner_in_report(results, record->owner));
  layout_add_values(&results->layout, sum->values, &sum->present, record->values, record->present);
}

void merge_pending(Results *results) {
  Profile *pending = &results->pending;
  results->lacks_shares |=
      (results->layout.weight & layout_inclusive_metrics(&results->layout)) != 0;
  // What each pending path is in the merged profile, and in that of shares.
  struct {
    const Path *merged, *end;
  } *copies = allocate(pending->paths.count, sizeof *copies);
  FOR_EACH_IN_POOL (const Path, path, &pending->paths)
    copies[path->number].merged =
        profile_path(&results->profile, path->caller ? copies[path->caller->number].merged : NULL,
                     path->location);
  FOR_EACH_IN_POOL (const Record, record, &pending->records) {
    if (results->request->division == BY_THREAD && record->owner->kind == BY_PROCESS)
      continue;
    profile_add(&results->profile, copies[record->path->number].merged,
                owner_in_report(results, record->owner), pending, record);
    add_to_batch(results, record);
    add_share(results, record, &copies[record->path->number].end);
  }
  free(copies);
  profile_finish(pending);
}
