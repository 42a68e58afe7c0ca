#include "report/passes/summary.h"

#include "report/passes/coverage_summary.h"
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
