// By how much a figure may be off by chance: the truth is within its noise 19 times in 20. There is
// the noise of sampling, and the spread between repeated runs.
#ifndef REPORT_PASSES_NOISE_H
#define REPORT_PASSES_NOISE_H

#include "report/model/results.h"

// Student's t for 19 times in 20, for the mean of two or more measurements.
double confidence_factor(uint64_t count);

// Collects how far each batch of runs is from one figure. A zeroed one has seen none.
typedef struct {
  double sum, squares;
} Deviations;

// The batches that tell the spread of this weight; none if nothing does.
size_t noise_batch_count(const Results *results, MetricSet weight);
// `sum` is what the figure is in that batch.
void deviations_add(Deviations *deviations, const Results *results, size_t batch, uint64_t sum,
                    uint64_t figure);
// The deviations are those of all the batches.
double noise_of(const Results *results, MetricSet weight, uint64_t figure, Deviations deviations);
// Whether a figure of this weight is compared or repeated, and its noise can be told.
bool noise_is_shown(const Results *results, MetricSet weight);

typedef struct {
  uint64_t value;
  double noise;
} Figure;

// The sum of the records that the request has left.
Figure noise_total(const Results *results, MetricSet weight);
// The same metrics among those of the base.
MetricSet noise_weight_in_base(const Results *results, MetricSet weight);

// The size of a change, or 0 if it is within its noise.
static inline uint64_t change_beyond(uint64_t now, uint64_t before, double noise) {
  uint64_t change = now > before ? now - before : before - now;
  return (double)change > noise ? change : 0;
}

#endif
