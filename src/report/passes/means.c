#include "report/passes/means.h"

bool metric_is_averaged(const Layout *layout, unsigned metric) {
  return layout->metrics.items[metric].merging == MERGE_SUM && metric + 1 != layout->peak;
}

// A value may be negative, and what does not divide goes on to the next, so that no total is off.
static uint64_t divide(uint64_t value, uint64_t count, uint64_t *rest) {
  int64_t sum = (int64_t)(value + *rest), quotient = sum / (int64_t)count;
  quotient -= sum % (int64_t)count < 0;
  *rest = (uint64_t)sum - (uint64_t)quotient * count;
  return (uint64_t)quotient;
}

static uint64_t rounded(uint64_t sum, uint64_t count) {
  return divide(sum, count, &(uint64_t){count / 2});
}

// What has happened at all must not come to 0.
static uint64_t rounded_up(uint64_t sum, uint64_t count) {
  return (sum + count - 1) / count;
}

static void average(Results *results, uint64_t count) {
  const Layout *layout = &results->layout;
  results->runs.averaged_count = count;
  for (unsigned i = 0; count > 1 && i < layout->metrics.count; i++) {
    if (!metric_is_averaged(layout, i))
      continue;
    uint64_t rest = count / 2;
    FOR_EACH_IN_POOL (Record, record, &results->profile.records)
      record->values[i] = divide(record->values[i], count, &rest);
    results->wholes[i] = rounded(results->wholes[i], count);
    results->foreign[i] = rounded(results->foreign[i], count);
    results->runs.reported_noise[i] /= (double)count;
  }
  FOR_EACH (table, &results->own_tables)
    average(*table, count);
  uint64_t *sums[] = {&results->overhead, &results->unsampled, &results->totals.own_cost_ns};
  FOR_EACH_IN_ARRAY (sum, sums)
    **sum = rounded(**sum, count);
  FOR_EACH (finding, &results->findings) {
    (*finding)->count = rounded_up((*finding)->count, count);
    (*finding)->amount = rounded_up((*finding)->amount, count);
  }
  FOR_EACH (holder, &results->holders)
    (*holder)->amount = rounded_up((*holder)->amount, count);
  FOR_EACH_IN_POOL (ResultTraffic, traffic, &results->traffic) {
    traffic->count = rounded_up(traffic->count, count);
    traffic->bytes = rounded_up(traffic->bytes, count);
  }
}

// A line has run if it ran in any run, and a process or a thread is of one run only.
static bool can_be_averaged(const Results *results) {
  Division division = results->request->division;
  return !results_are_of_coverage(results) && !results->layout.has_experiments &&
         division != BY_PROCESS && division != BY_THREAD &&
         runs_count(&results->runs, &results->owners);
}

void means_apply(Results *results, Results *base) {
  if (!can_be_averaged(results) || (base && !can_be_averaged(base)))
    return;
  average(results, runs_count(&results->runs, &results->owners));
  if (base)
    average(base, runs_count(&base->runs, &base->owners));
}

uint64_t means_summed_runs(const Results *results) {
  return results->runs.averaged_count ? 1 : runs_count(&results->runs, &results->owners);
}
