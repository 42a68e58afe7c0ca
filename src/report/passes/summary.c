#include "report/passes/summary.h"

#include "report/passes/coverage_summary.h"
#include "report/passes/means.h"
#include "report/passes/noise.h"

#include <inttypes.h>
#include <math.h>

static void append_amount(Text *text, const Metric *metric, uint64_t amount) {
  if (metric->is_time)
    text_printf(text, "%.3f ms", (double)amount / 1e6);
  else
    text_printf(text, "%" PRIu64 " %s", amount, metric->heading);
}

static void add_totals(Strings *facts, const Results *results) {
  const Layout *layout = &results->layout;
  bool is_of_time = layout_weight_metric(layout)->is_time || layout_inclusive_metrics(layout);
  Text fact = {0};
  for (unsigned i = 0; i < layout->metrics.count; i++) {
    const Metric *metric = &layout->metrics.items[i];
    if (metric->derivation || metric->merging || metric->is_inclusive || metric->is_extra ||
        (is_of_time && !metric->is_time) || (metric->is_sparse && !(results->present >> i & 1)))
      continue;
    text_append(&fact, fact.length ? ", " : "In all: ");
    append_amount(&fact, metric, results->wholes[i]);
    uint64_t before = results->base ? results->base->wholes[i] : 0;
    if (before)
      text_printf(&fact, " (%+.1f%%)", 100 * ((double)results->wholes[i] / (double)before - 1));
  }
  if (results->is_sampled)
    text_printf(&fact, ", from %" PRIu64 " samples", results->totals.samples);
  if (fact.length)
    vector_push(facts, text_release(&fact));
}

static double percent_of_whole(uint64_t part, uint64_t whole) {
  return whole ? 100 * (double)part / (double)whole : 0;
}

static void add_part_shown(Strings *facts, const Results *results) {
  const Request *request = results->request;
  uint64_t shown = 0;
  FOR_EACH_IN_POOL (const Record, record, &results->profile.records)
    shown += layout_weight(&results->layout, record->values);
  // The totals of a tool that measures time do not have its calls.
  const Metric *metric = layout_weight_metric(&results->layout);
  bool is_of_calls = metric && !metric->is_time && layout_inclusive_metrics(&results->layout);
  if ((request->focuses.count || request->excluded.count) && shown != results_whole(results))
    vector_push(facts,
                string_format("%s leaves %.1f%% of %s%s; shares are still of all",
                              request->focuses.count ? "--focus" : "--exclude",
                              percent_of_whole(shown, results_whole(results)),
                              is_of_calls ? "the " : "that", is_of_calls ? metric->heading : ""));
}

static void add_runs(Strings *facts, const Results *results) {
  uint64_t count = results->runs.averaged_count,
           before = results->base ? results->base->runs.averaged_count : 0;
  if (before && (count > 1 || before > 1))
    vector_push(facts, string_format("Values are those of one run: the mean of %" PRIu64
                                     ", against that of %" PRIu64,
                                     count, before));
  else if (count > 1)
    vector_push(facts, string_format("Values are those of one run: the mean of %" PRIu64, count));
}

static void add_noise(Strings *facts, const Results *results) {
  MetricSet weight = results->layout.weight;
  const Results *base = results->base;
  const Metric *metric = layout_weight_metric(&results->layout);
  bool has_spread = noise_batch_count(results, weight);
  if (!noise_is_shown(results, weight)) {
    if (base && metric->is_time)
      strings_add(facts,
                  "Times differ from run to run; 'instrumentor run --repeat 5' tells by how much");
    return;
  }
  Figure now = noise_total(results, weight),
         before = base ? noise_total(base, noise_weight_in_base(results, weight)) : (Figure){0};
  double noise = hypot(now.noise, before.noise);
  Text fact = {0};
  text_append(&fact, results->request->focuses.count ? "The part in focus" : "The total");
  if (base)
    text_printf(&fact, " has %schanged by more than its noise of ",
                change_beyond(now.value, before.value, noise) ? "" : "not ");
  else
    text_append(&fact, " has a noise of ");
  append_amount(&fact, metric, (uint64_t)ceil(noise));
  if (results->is_sampled && metric->is_time && !has_spread)
    text_printf(&fact, ", from sampling alone%s",
                results->runs.known.count > 1
                    ? ""
                    : "; 'instrumentor run --repeat 5' adds that between runs");
  vector_push(facts, text_release(&fact));
}

// Such a library is one frame, which may then say little.
static void add_time_in_libraries(Strings *facts, const Results *results) {
  uint64_t time = 0;
  FOR_EACH_IN_POOL (const Record, record, &results->profile.records) {
    const Path *path = record->path;
    path = location_is_line(path->location) && path->caller ? path->caller : path;
    time += path->location->origin == ORIGIN_LIBRARY ? record->values[SELF_COLUMN] : 0;
  }
  if (2 * time > results->wholes[SELF_COLUMN] && !results->request->has_all_files)
    strings_add(facts, "Most of it is in libraries, under the function that was called there; "
                       "--all-files looks inside");
}

Strings summary_facts(const Results *results) {
  Strings facts = {0};
  if (results_are_of_coverage(results)) {
    coverage_add_facts(&facts, results);
  } else if (layout_weight_metric(&results->layout) && !results->layout.has_experiments) {
    add_runs(&facts, results);
    add_totals(&facts, results);
    add_noise(&facts, results);
  }
  if (results->base && results->is_sampled && results->build != results->base->build)
    strings_add(&facts, "Where a function has gained or lost lines, those below the edit are "
                        "compared with their neighbours");
  if (results->layout.has_call_sites && results->layout.metrics.count >= TIMED_COLUMNS)
    add_time_in_libraries(&facts, results);
  if (!results_are_of_coverage(results))
    add_part_shown(&facts, results);
  if (results->recordings.count > results->best_recordings.count)
    vector_push(&facts,
                string_format("Of runs that are merged, %s are those of the highest",
                              results->layout.metrics.items[results->layout.peak - 1].heading));
  if (results->best_recordings.count > 1)
    vector_push(&facts,
                string_format("Each process has its own %s; the total is their sum, though they "
                              "need not have come at once",
                              results->layout.metrics.items[results->layout.peak - 1].heading));
  if (results->totals.own_cost_ns)
    vector_push(
        &facts,
        string_format(results->layout.kind == RECORDS_IN_TIME
                          ? "Recording new paths took %.3f ms, which their callers' times include"
                          : "Timing the calls took %.3f ms more, which is in no row",
                      (double)results->totals.own_cost_ns / 1e6));
  return facts;
}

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
  MetricSet wrapped = 0;
  FOR_EACH_IN_POOL (const Record, record, &results->profile.records)
    for (unsigned i = 0; i < layout->metrics.count; i++)
      wrapped |= (MetricSet)((int64_t)record->values[i] < 0) << i;
  FOR_EACH (metric, &layout->metrics)
    if (wrapped >> (metric - layout->metrics.items) & 1 && !metric->merging &&
        !layout_inclusive_metrics(layout))
      vector_push(
          cautions,
          string_format(
              "Some %s are over 2^63; where the tool, or one thread, has taken away more than it "
              "added, they have wrapped round from 0",
              metric->heading));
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

Strings summary_cautions(const Results *results) {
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
  if (results->is_sampled && results->totals.samples < FEWEST_SAMPLES)
    strings_add(&cautions, "There are too few samples to trust the times; run longer, or raise "
                           "INSTRUMENTOR_SAMPLING_FREQ");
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
