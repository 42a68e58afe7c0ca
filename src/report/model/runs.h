// How many runs some results are of. A run is one start of a command, with all its processes.
#ifndef REPORT_MODEL_RUNS_H
#define REPORT_MODEL_RUNS_H

#include "report/model/profile.h"

// The spread is that between batches of runs, which bounds the memory that it takes.
enum { MOST_BATCHES = 10 };

typedef struct {
  // From the runs of `instrumentor run` to their positions plus 1.
  Map known;
  // The runs that earlier reports have stated.
  uint64_t reported_count;
  // Some result holds several processes, and does not say of how many runs.
  bool has_uncounted;
  // Like the merged profile, with only the known runs whose positions are the batch's modulo
  // MOST_BATCHES. There are none for a single run.
  VECTOR(Profile) batches;
  // What an earlier report has said of the noise of each metric's total.
  double reported_noise[MOST_METRICS];
  // The values are the means of this many runs. It is 0 while they are sums.
  uint64_t averaged_count;
} Runs;

// Returns its position.
unsigned runs_add_known(Runs *runs, unsigned run);
// Creates the batch if need be.
Profile *runs_batch_of(Runs *runs, const Layout *layout, unsigned position);
// How many of the known runs are in the batch.
uint64_t runs_in_batch(const Runs *runs, size_t batch);
// 0 if that cannot be told.
uint64_t runs_count(const Runs *runs, const Owners *owners);
void runs_finish(Runs *runs);

#endif
