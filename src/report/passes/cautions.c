#include "report/passes/cautions.h"

#include "report/passes/coverage_summary.h"
#include "report/passes/means.h"

#include <inttypes.h>

static void add_dropped(Strings *cautions, const ResultTotals *totals) {
  Text caution = {0};
  text_printf(&caution, "%" PRIu64 " events were dropped, so the counts are incomplete",
              totals->dropped);
  for (DropCause cause = 0; cause < DROP_CAUSE_COUNT; cause++)
    if (totals->dropped_for[cause])
      text_printf(&caution, ". For %" PRIu64 " of them, %s", totals->dropped_for[cause],
                  drop_cause_texts(cause)->reason);
  vector_push(cautions, text_release(&caution));
}

// Hooks also slow the code around them, and without line tables no sample is known to be theirs.
// So what they cost is at least a guess from the number of calls.
static void add_own_cost(Strings *cautions, const Results *results) {
  enum { NANOSECONDS_FOR_CALL = 2, LARGE_PERCENT = 5 };
  const Layout *layout = &results->layout;
  if (layout->has_call_sites || !layout_inclusive_metrics(layout) ||
      layout->metrics.count < TIMED_COLUMNS)
    return;
  uint64_t cost = results->overhead + results->totals.own_cost_ns,
           guess = results->wholes[CALLS_COLUMN] * NANOSECONDS_FOR_CALL,
           whole = results->wholes[SELF_COLUMN] + results->totals.own_cost_ns;
  double percent = percent_of_whole(cost || guess > whole ? cost : guess, whole);
  if (percent >= LARGE_PERCENT && layout->kind == RECORDS_BY_PATH)
    vector_push(cautions,
                string_format("This tool's own cost is about %.0f%% of the run, and inflates small "
                              "functions; --tool time gives true shares",
                              percent));
}

// Without them, code that was inlined passes for that of its caller, and a file has no folder.
// Coverage has a caution of its own.
static bool lacks_lines(const Results *results) {
  bool has_function = false;
  FOR_EACH_IN_POOL (const Location, place, &results->profile.locations) {
    if (place->line && !location_is_foreign(place))
      return false;
    has_function |= *place->function && !*place->category && !location_is_foreign(place) &&
                    !string_equals(place->function, RESULT_UNKNOWN);
  }
  return has_function && !results->lost_objects.count && !results_are_of_coverage(results);
}

static bool lacks_kernels(const Results *results) {
  FOR_EACH (owner, &results->owners.all)
    if ((*owner)->kind == BY_KERNEL && !string_equals((*owner)->name, RESULT_HOST))
      return false;
  return results->request->division == BY_KERNEL && results->layout.kind == RECORDS_BY_SITE;
}

static bool lacks_threads(const Results *results) {
  if (results->request->division != BY_THREAD)
    return false;
  FOR_EACH_IN_POOL (const Record, record, &results->profile.records)
    if (record->owner && record->owner->tid)
      return false;
  return results->profile.records.count;
}

static void add_blind_spots(Strings *cautions, const Results *results) {
  if (lacks_threads(results))
    strings_add(cautions, "These results do not keep threads apart: they come from "
                          "INSTRUMENTOR_MERGE, or from a report that was made without --by thread");
  if (lacks_kernels(results))
    strings_add(cautions, "No kernel has counts; device code is counted only if the sources that "
                          "define and launch its kernels are built with this tool");
  if (lacks_lines(results))
    strings_add(cautions,
                "The program has no line tables, so lines and inlined calls are not "
                "shown, and namesakes in files of one name are one row; build it with -g");
  double unsampled = percent_of_whole(results->unsampled, results->wholes[SELF_COLUMN]);
  if (unsampled >= 1)
    vector_push(cautions, string_format("%.0f%% of the time could not be sampled; the rows of the "
                                        "category " RESULT_UNSAMPLED_CATEGORY " say why",
                                        unsampled));
  const Request *request = results->request;
  if (request->has_no_inlines && results->layout.kind == RECORDS_BY_SITE)
    strings_add(
        cautions,
        "--no-inlines needs call paths, so these counts stay with the functions that were inlined");
  if (results->has_shortened_paths && (request->has_all_files || request->included.count))
    strings_add(cautions, "These paths come from a report, and lack the calls that it left out; "
                          "for those, report on the program's own result");
  FOR_EACH (object, &results->lost_objects)
    vector_push(
        cautions,
        string_format("%s is not there as it ran, so its code has no names or lines", *object));
  if (results->totals.has_folded_paths)
    strings_add(
        cautions,
        "There was no room for every path, so deep ones are folded; raise "
        "INSTRUMENTOR_BUFFER_SIZE_KB. Each function's calls and self values are still exact");
  FOR_EACH_IN_POOL (const Location, place, &results->profile.locations)
    if (place->kind == AT_CALL && string_equals(place->function, RESULT_FOLDED)) {
      strings_add(cautions, "What lies under " RESULT_FOLDED " is missing from the inclusive "
                            "values of the calls that it stands for");
      break;
    }
}

static void add_wrapped_columns(Strings *cautions, const Results *results) {
  const Layout *layout = &results->layout;
  if (layout_inclusive_metrics(layout))
    return;
  MetricSet wrapped = 0;
  FOR_EACH_IN_POOL (const Record, record, &results->profile.records)
    for (unsigned i = 0; i < layout->metrics.count; i++)
      wrapped |= (MetricSet)((int64_t)record->values[i] < 0) << i;
  for (unsigned i = 0; i < layout->metrics.count; i++)
    if (wrapped >> i & 1 && !layout->metrics.items[i].merging)
      vector_push(
          cautions,
          string_format(
              "Some %s are over 2^63; where the tool, or one thread, has taken away more than it "
              "added, they have wrapped round from 0",
              layout->metrics.items[i].heading));
}

static bool has_replaced_bytes(const Results *table) {
  FOR_EACH_IN_POOL (const Location, place, &table->profile.locations)
    if (strstr(place->label, "\uFFFD"))
      return true;
  return false;
}

static void add_doubts_of_values(Strings *cautions, const Results *results) {
  add_wrapped_columns(cautions, results);
  FOR_EACH (table, &results->own_tables) {
    add_wrapped_columns(cautions, *table);
    if (has_replaced_bytes(*table))
      vector_push(cautions, string_format("In the table %s, keys that differ only in bytes that "
                                          "are not UTF-8 are one row",
                                          (*table)->tool));
  }
}

static void add_unequal_sides(Strings *cautions, const Results *results) {
  const Results *base = results->base;
  uint64_t runs[] = {means_summed_runs(results), means_summed_runs(base)};
  bool are_sums = !results_are_of_coverage(results) && !results->layout.has_experiments;
  if (are_sums && (!runs[0] || !runs[1]) && results->process_count != base->process_count)
    strings_add(cautions, "These are sums over unequal numbers of processes, since not all results "
                          "say how many runs they are of");
  else if (are_sums && runs[0] && runs[1] && runs[0] != runs[1])
    strings_add(cautions, "The totals are sums over unequal numbers of runs");
  if (base->unfinished_count && !results->unfinished_count)
    strings_add(cautions,
                "The base has a process that did not exit normally, or was still running");
  if (results->has_failed && !base->has_failed)
    strings_add(cautions,
                "The command has failed, unlike the base's, and so may have done less work");
  if (base->totals.dropped)
    strings_add(cautions, "The base has dropped events, so its counts are incomplete");
  FOR_EACH (option, &base->earlier_filters)
    vector_push(
        cautions,
        string_format("The base is a report that was made with %s, and has only what that gave",
                      *option));
  FOR_EACH (object, &base->lost_objects)
    vector_push(cautions, string_format("%s is not there as it ran for the base, so its rows "
                                        "cannot be matched",
                                        *object));
}

Strings cautions_list(const Results *results) {
  enum { FEWEST_SAMPLES = 100 };
  Strings cautions = {0};
  if (results->unfinished_count)
    vector_push(&cautions, string_format("%" PRIu64 " did not exit normally, or %s recorded",
                                         results->unfinished_count,
                                         results->unfinished_count == 1
                                             ? "is still running; this is what it had"
                                             : "are still running; this is what they had"));
  if (results->totals.dropped)
    add_dropped(&cautions, &results->totals);
  if (results->totals.is_slowed)
    strings_add(
        &cautions,
        "A heavy tool ran in the same process, so these times are far from the program's own");
  if (results->totals.saw_mixed_code)
    strings_add(&cautions,
                "The code was optimised with another tool's hooks in it, so these numbers "
                "may differ from those of a build with this tool alone");
  double even_samples = results_even_samples(results);
  if (results->is_sampled && even_samples < FEWEST_SAMPLES &&
      (results->totals.samples < FEWEST_SAMPLES ||
       2 * even_samples > (double)results->totals.samples))
    strings_add(&cautions, "There are too few samples to trust the times; run longer, or raise "
                           "INSTRUMENTOR_SAMPLING_FREQ");
  else if (results->is_sampled && even_samples < FEWEST_SAMPLES)
    strings_add(&cautions, "A few of the samples stand for much of the time, as those in the "
                           "kernel do, so the times are not to be trusted; run longer");
  FOR_EACH (caution, &results->cautions)
    strings_add(&cautions, *caution);
  FOR_EACH (option, &results->earlier_filters)
    vector_push(
        &cautions,
        string_format(
            "These records are from a report that was made with %s, and have only what that gave",
            *option));
  if (results->runs.reported_count && results->owners.by_identity.count &&
      !results_are_of_coverage(results))
    strings_add(&cautions,
                "An earlier report is merged with results; any that it was made from count twice");
  if (results->lacks_lost)
    vector_push(
        &cautions,
        string_format("Which of the %s are lost is known only for a process that has called "
                      "exit, and has looked",
                      results->layout.metrics.items[results->layout.level - 1].heading));
  if (results_are_of_coverage(results))
    coverage_add_cautions(&cautions, results);
  if (results->base)
    add_unequal_sides(&cautions, results);
  add_doubts_of_values(&cautions, results);
  add_own_cost(&cautions, results);
  add_blind_spots(&cautions, results);
  return cautions;
}
