#include "report/passes/summary.h"

#include "report/passes/tables.h"

#include <inttypes.h>

typedef struct {
  uint64_t found, hit;
} Tally;

typedef struct {
  Tally lines, functions, branches;
} Coverage;

static Coverage measure_coverage(const Results *results) {
  const Layout *layout = &results->layout;
  Coverage coverage = {0};
  Table whole = table_build(results, (TableLayout){0});
  uint64_t *sums[] = {[COUNTS_PRESENT] = &coverage.lines.found,
                      [COUNTS_NONZERO] = &coverage.lines.hit,
                      [COUNTS_WAYS] = &coverage.branches.found,
                      [COUNTS_WAYS_TAKEN] = &coverage.branches.hit,
                      [IS_MEAN] = NULL};
  FOR_EACH (row, &whole.set.rows)
    for (unsigned i = 0; i < layout->metrics.count; i++)
      if (sums[layout->metrics.items[i].derivation])
        *sums[layout->metrics.items[i].derivation] = (*row)->values[i];
  table_finish(&whole);
  int calls = layout_find(layout, "calls");
  Table functions = table_build(results, (TableLayout){.parts = PART_FUNCTION | PART_FILE});
  FOR_EACH (row, &functions.set.rows) {
    coverage.functions.found += calls >= 0 && (*row)->present >> calls & 1;
    coverage.functions.hit += calls >= 0 && (*row)->values[calls];
  }
  table_finish(&functions);
  return coverage;
}

// Nearly all is not shown as all.
static double percent_of(Tally tally) {
  double percent = tally.found ? 100 * (double)tally.hit / (double)tally.found : 0;
  return tally.hit < tally.found && percent > 99.9 ? 99.9 : percent;
}

static void add_tally(Strings *facts, const char *what, Tally tally, const Tally *base) {
  Text fact = {0};
  text_printf(&fact, "%.1f%% of %s (%" PRIu64 " of %" PRIu64 ")", percent_of(tally), what,
              tally.hit, tally.found);
  if (base)
    text_printf(&fact, ", from %.1f%%", percent_of(*base));
  if (tally.found)
    strings_add(facts, fact.data);
  text_finish(&fact);
}

static void add_coverage(Strings *facts, const Results *results) {
  Coverage now = measure_coverage(results),
           before = results->base ? measure_coverage(results->base) : now;
  add_tally(facts, "lines", now.lines, results->base ? &before.lines : NULL);
  add_tally(facts, "functions", now.functions, results->base ? &before.functions : NULL);
  add_tally(facts, "branches", now.branches, results->base ? &before.branches : NULL);
}

static uint64_t sum_of(const Results *results, MetricSet metrics) {
  uint64_t sum = 0;
  FOR_EACH (row, &results->records.set.rows)
    for (unsigned i = 0; i < results->layout.metrics.count; i++)
      sum += metrics >> i & 1 ? (*row)->values[i] : 0;
  return sum;
}

static void append_amount(Text *text, const Metric *metric, uint64_t amount) {
  if (metric->is_time)
    text_printf(text, "%.3f ms", (double)amount / 1e6);
  else
    text_printf(text, "%" PRIu64 " %s", amount, metric->heading);
}

static void add_totals(Strings *facts, const Results *results) {
  const Layout *layout = &results->layout;
  bool is_of_time = layout_weight_metric(layout)->is_time;
  Text fact = {0};
  for (unsigned i = 0; i < layout->metrics.count; i++) {
    const Metric *metric = &layout->metrics.items[i];
    if (metric->derivation || metric->merging || metric->is_inclusive || metric->is_extra ||
        (is_of_time && !metric->is_time))
      continue;
    text_append(&fact, fact.length ? ", " : "In all: ");
    append_amount(&fact, metric, sum_of(results, 1U << i));
    uint64_t before = results->base ? sum_of(results->base, 1U << i) : 0;
    if (before)
      text_printf(&fact, " (%+.1f%%)",
                  100 * ((double)sum_of(results, 1U << i) / (double)before - 1));
  }
  if (results->is_sampled)
    text_printf(&fact, ", from %" PRIu64 " samples", results->sample_count);
  if (fact.length)
    vector_push(facts, text_release(&fact));
}

Strings summary_facts(const Results *results) {
  Strings facts = {0};
  if (layout_line_metric(&results->layout) >= 0)
    add_coverage(&facts, results);
  else if (layout_weight_metric(&results->layout) && !results->layout.has_experiments)
    add_totals(&facts, results);
  return facts;
}

Strings summary_cautions(const Results *results) {
  enum { FEWEST_SAMPLES = 100 };
  Strings cautions = {0};
  if (results->unfinished_count)
    vector_push(
        &cautions,
        string_format("%" PRIu64
                      " did not exit normally, or is still running; this is what it had recorded",
                      results->unfinished_count));
  if (results->dropped)
    vector_push(&cautions,
                string_format("%" PRIu64 " events were dropped, so the counts are incomplete",
                              results->dropped));
  if (results->saw_mixed_code)
    strings_add(&cautions,
                "The code was optimised with another tool's hooks in it, so these numbers "
                "may differ from those of a build with this tool alone");
  if (results->is_sampled && results->sample_count < FEWEST_SAMPLES)
    strings_add(&cautions, "There are too few samples to trust the times; run longer, or raise "
                           "INSTRUMENTOR_SAMPLING_FREQ");
  return cautions;
}
