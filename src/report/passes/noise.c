#include "report/passes/noise.h"

#include "report/passes/means.h"

#include <math.h>

// Student's t for an endless number of measurements.
#define NORMAL_FACTOR 1.96

double confidence_factor(uint64_t count) {
  static const double of_few[] = {[2] = 12.71, 4.30, 3.18, 2.78};
  double freedom = (double)count - 1;
  return count < COUNT_OF(of_few) ? of_few[count]
                                  : NORMAL_FACTOR + 2.4 / freedom + 3 / (freedom * freedom);
}

size_t noise_batch_count(const Results *results, MetricSet weight) {
  const Runs *runs = &results->runs;
  bool has_spread = weight && runs->averaged_count == runs->known.count &&
                    runs->batches.count > 1 && results->request->division != BY_KERNEL &&
                    metric_is_averaged(&results->layout, (unsigned)__builtin_ctz(weight));
  return has_spread ? runs->batches.count : 0;
}

void deviations_add(Deviations *deviations, const Results *results, size_t batch, uint64_t sum,
                    uint64_t figure) {
  uint64_t count = runs_in_batch(&results->runs, batch);
  double deviation = (double)(int64_t)(sum - figure * count);
  deviations->sum += deviation;
  deviations->squares += deviation * deviation / (double)count;
}

static double noise_of_spread(const Results *results, size_t batch_count, Deviations deviations) {
  double run_count = (double)results->runs.averaged_count,
         squares = deviations.squares - deviations.sum * deviations.sum / run_count;
  return confidence_factor(batch_count) *
         sqrt(fmax(squares, 0) / (double)(batch_count - 1) / run_count);
}

// Events are read at each sample too.
static bool is_sampled(const Results *results, MetricSet weight) {
  const Metric *metric = weight ? &results->layout.metrics.items[__builtin_ctz(weight)] : NULL;
  return metric && results->totals.samples &&
         (metric->is_time || (metric->is_extra && results->layout.has_call_sites &&
                              !string_equals(metric->key, RESULT_BYTES_SENT_KEY)));
}

// Samples are counted as events that come by chance. Even where none has fallen, one might have.
static double noise_of_sampling(const Results *results, MetricSet weight, uint64_t figure) {
  double each = (double)metrics_sum(weight, results->wholes) / results_even_samples(results);
  return NORMAL_FACTOR * sqrt(((double)figure + each) * each);
}

// A report has kept only that of the total, so each figure gets its share of it.
static double reported_noise(const Results *results, MetricSet weight, uint64_t figure) {
  double noise = 0, whole = (double)metrics_sum(weight, results->wholes);
  for (MetricSet rest = weight; rest; rest &= rest - 1)
    noise += results->runs.reported_noise[__builtin_ctz(rest)];
  return whole > 0 ? noise * (double)figure / whole : 0;
}

double noise_of(const Results *results, MetricSet weight, uint64_t figure, Deviations deviations) {
  size_t batch_count = noise_batch_count(results, weight);
  double noise = reported_noise(results, weight, figure);
  if (batch_count)
    noise = fmax(noise, noise_of_spread(results, batch_count, deviations));
  return is_sampled(results, weight) ? fmax(noise, noise_of_sampling(results, weight, figure))
                                     : noise;
}

MetricSet noise_weight_in_base(const Results *results, MetricSet weight) {
  MetricSet in_base = 0;
  for (MetricSet rest = weight; rest; rest &= rest - 1)
    in_base |= metric_set_of(
        (unsigned)layout_find(&results->base->layout,
                              results->layout.metrics.items[__builtin_ctz(rest)].key) +
        1);
  return in_base;
}

static bool is_known(const Results *results, MetricSet weight) {
  return noise_batch_count(results, weight) || is_sampled(results, weight) ||
         reported_noise(results, weight, 1) > 0;
}

bool noise_is_shown(const Results *results, MetricSet weight) {
  if (!results->base)
    return results->runs.averaged_count > 1 && is_known(results, weight);
  return is_known(results, weight) ||
         is_known(results->base, noise_weight_in_base(results, weight));
}

static uint64_t sum_of(const Profile *profile, MetricSet weight) {
  uint64_t sum = 0;
  FOR_EACH_IN_POOL (const Record, record, &profile->records)
    sum += metrics_sum(weight, record->values);
  return sum;
}

Figure noise_total(const Results *results, MetricSet weight) {
  uint64_t total = sum_of(&results->profile, weight);
  Deviations deviations = {0};
  for (size_t i = 0; i < noise_batch_count(results, weight); i++)
    deviations_add(&deviations, results, i, sum_of(&results->runs.batches.items[i], weight), total);
  return (Figure){total, noise_of(results, weight, total, deviations)};
}
