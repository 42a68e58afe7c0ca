#include "cli/report_checks.h"

#include "report/passes/coverage.h"
#include "report/passes/coverage_summary.h"
#include "report/passes/means.h"
#include "report/passes/noise.h"
#include "report/passes/tables.h"

#include <inttypes.h>
#include <math.h>

static void check_has_imbalance(const Results *results) {
  if (results->base || results->request->shows_tree || results->lacks_shares)
    fatal("--metric " IMBALANCE_KEY
          " orders the tables of a report that is no diff or tree, and needs\n"
          "values for each rank or thread");
}

static bool has_column(const Results *results, const char *key) {
  bool is_found = layout_find(&results->layout, key) >= 0;
  FOR_EACH (table, &results->own_tables)
    is_found |= has_column(*table, key);
  return is_found;
}

// Some tools of a report may lack the metric.
static void warn_of_metric(const Results *results, const char *key) {
  if (tables_go_by_imbalance(results))
    check_has_imbalance(results);
  else if (!has_column(results, key))
    diagnose(SEVERITY_WARNING, "the results of %s have no column '%s', and keep their own order",
             results->tool, key);
  else if (results->layout.order)
    diagnose(SEVERITY_WARNING,
             "'%s' is not a sum, so it orders the tables but gives no shares or trees", key);
}

static _Noreturn void reject_metric(const Report *report, const char *key) {
  Text known = {0};
  FOR_EACH (results, report)
    FOR_EACH (metric, &(*results)->layout.metrics)
      text_printf(&known, " %s", metric->key);
  fatal("--metric: no result has the column '%s'\nTheir columns are:%s", key, text_string(&known));
}

static void check_metric(const Report *report, const char *key) {
  bool is_found = false;
  FOR_EACH (results, report)
    is_found |= has_column(*results, key) || tables_go_by_imbalance(*results);
  if (!is_found)
    reject_metric(report, key);
  FOR_EACH (results, report)
    warn_of_metric(*results, key);
}

static void check_focus(const Report *report) {
  FOR_EACH (results, report)
    if (!(*results)->profile.records.count)
      diagnose(SEVERITY_WARNING, "--focus: no function in the results of %s matches",
               (*results)->tool);
}

static void check_has_coverage(const Report *report, const char *option) {
  FOR_EACH (results, report)
    if (results_are_of_coverage(*results))
      return;
  fatal("--%s is for results of coverage, and these are of %s\nBuild with --tool coverage.", option,
        report->items[0]->tool);
}

void report_check_options(const Report *report, const ReportOrder *order) {
  if (order->request.patch)
    check_has_coverage(report, "patch");
  if (order->least_percent >= 0)
    check_has_coverage(report, "fail-under");
  if (order->request.metric)
    check_metric(report, order->request.metric);
  if (order->request.focuses.count)
    check_focus(report);
  bool may_find = false;
  FOR_EACH (results, report)
    may_find |= (*results)->findings.count ||
                !((*results)->layout.has_call_sites || results_are_of_coverage(*results));
  if (order->fails_on_findings && !may_find)
    diagnose(SEVERITY_WARNING, "--fail-on-findings: %s is no checker, and so has none",
             report->items[0]->tool);
}

// A patch may have nothing to cover. A program that has no lines must not pass for a covered one.
static bool has_enough_coverage(const Results *results, double least) {
  Coverage coverage = coverage_build(results);
  Ratio lines = coverage.ratios[OF_LINES];
  coverage_finish(&coverage);
  Strings doubts = {0};
  coverage_add_doubts(&doubts, results);
  // The slack is for a percentage such as 70.1, which a double only comes near.
  bool is_enough = results->sources.count &&
                   100 * (double)lines.hit >= least * (double)lines.found * (1 - 1e-12),
       has_passed = is_enough && !doubts.count;
  if (!is_enough)
    diagnose(SEVERITY_ERROR, "%s: %" PRIu64 " of %" PRIu64 " lines ran, which is under %g%%",
             results->tool, lines.hit, lines.found, least);
  else if (doubts.count)
    diagnose(SEVERITY_ERROR, "%s: the share of lines cannot be trusted\n%s", results->tool,
             doubts.items[0]);
  strings_finish(&doubts);
  return has_passed;
}

// A shell that ends by `exec` or `_exit` does not look for lost blocks either, and is no reason to
// fail beside a program that does.
static bool lacks_search(const Results *results) {
  return results->lacks_lost &&
         (results->unfinished_count || !(results->present & metric_set_of(results->layout.lost)));
}

// Why no growth can be measured, or null. Whatever hides work would pass for a gain.
static const char *find_obstacle_to_growth(const Results *results) {
  const Layout *layout = &results->layout;
  const Results *base = results->base;
  if (!base)
    return "the base has no such result";
  if (!layout->weight || layout->order || layout->has_experiments)
    return "its metric is not a sum";
  if (results->totals.dropped)
    return "events were dropped";
  if (results->has_failed && !base->has_failed)
    return "the command has failed";
  if (!results->runs.averaged_count &&
      (results->runs.known.count > 1 || base->runs.known.count > 1) &&
      (results->request->division == BY_PROCESS || results->request->division == BY_THREAD))
    return "a report by process or thread lacks the noise between runs; leave out --by";
  if (results->unfinished_count * base->process_count >
      base->unfinished_count * results->process_count)
    return "a process has not finished";
  if (results->request->focuses.count && !results->profile.records.count)
    return "--focus leaves nothing";
  if (layout->weight == metric_set_of(layout->lost)
          ? lacks_search(results)
          : layout->has_call_sites && !results->wholes[__builtin_ctz(layout->weight)])
    return "its metric was not measured";
  if ((!means_summed_runs(results) || !means_summed_runs(base)) &&
      results->process_count != base->process_count)
    return "the sides have unequal numbers of processes, and do not say of how many runs; make "
           "both with 'instrumentor run'";
  return NULL;
}

static bool has_little_growth(const Results *results, double most_percent) {
  const char *obstacle = find_obstacle_to_growth(results);
  if (obstacle) {
    diagnose(SEVERITY_ERROR, "%s: its growth cannot be measured, since %s", results->tool,
             obstacle);
    return false;
  }
  MetricSet weight = results->layout.weight;
  Figure figures[] = {noise_total(results, weight),
                      noise_total(results->base, noise_weight_in_base(results, weight))};
  uint64_t runs[] = {means_summed_runs(results), means_summed_runs(results->base)};
  bool is_divided =
      runs[0] && runs[1] && metric_is_averaged(&results->layout, (unsigned)__builtin_ctz(weight));
  double now = (double)figures[0].value / (double)(is_divided ? runs[0] : 1),
         before = (double)figures[1].value / (double)(is_divided ? runs[1] : 1),
         noise = hypot(figures[0].noise, figures[1].noise),
         most = before * (1 + most_percent / 100) * (1 + 1e-12);
  const Metric *metric = layout_weight_metric(&results->layout);
  double unit = metric->is_time ? 1e6 : 1;
  int decimals = metric->is_time ? 3 : 0;
  bool has_passed = now - noise <= most;
  if (now > most)
    diagnose(has_passed ? SEVERITY_WARNING : SEVERITY_ERROR,
             "%s: %s has grown from %.*f to %.*f%s, which is more than %g%%%s", results->tool,
             metric->heading, decimals, before / unit, decimals, now / unit,
             metric->is_time ? " ms" : "", most_percent,
             has_passed  ? ", but may be noise\nMore repeats, or a longer run, would tell."
             : noise > 0 ? " and its noise"
                         : "");
  return has_passed;
}

static bool has_no_findings(const Results *results) {
  size_t count = results->findings.count;
  if (count)
    diagnose(SEVERITY_ERROR, "%s: there %s %zu finding%s", results->tool, count == 1 ? "is" : "are",
             count, count == 1 ? "" : "s");
  else if (lacks_search(results))
    diagnose(SEVERITY_ERROR, "%s: lost blocks were not looked for, so there may be findings",
             results->tool);
  return !count && !lacks_search(results);
}

// A tool that is gone from the results has not stopped growing.
static bool has_tools_of_base(const Report *report) {
  bool has_all = true;
  FOR_EACH (base, report->base) {
    bool is_there = false;
    FOR_EACH (results, report)
      is_there |= string_equals((*results)->tool, (*base)->tool);
    if (!is_there)
      diagnose(SEVERITY_ERROR, "%s: only the base has its results\nPick the tools with --tool.",
               (*base)->tool);
    has_all &= is_there;
  }
  return has_all;
}

bool report_passes_gates(const Report *report, const ReportOrder *order) {
  bool has_passed = order->most_growth < 0 || has_tools_of_base(report);
  FOR_EACH (each, report) {
    const Results *results = *each;
    const char *metric = order->request.metric;
    if (order->least_percent >= 0 && results_are_of_coverage(results))
      has_passed &= has_enough_coverage(results, order->least_percent);
    if (order->most_growth >= 0 && (!metric || layout_find(&results->layout, metric) >= 0))
      has_passed &= has_little_growth(results, order->most_growth);
    if (order->fails_on_findings)
      has_passed &= has_no_findings(results);
  }
  return has_passed;
}
