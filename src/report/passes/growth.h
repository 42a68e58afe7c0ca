// A tool's level over time.
#ifndef REPORT_PASSES_GROWTH_H
#define REPORT_PASSES_GROWTH_H

#include "report/model/results.h"
#include "report/passes/rows.h"

// Gives the timeline a track with each level of the results, which may be the same.
void growth_add_tracks(Results *timeline, const Results *results);
// Once all records are merged: sets the whole of the peak, and what the level is called.
void growth_complete(Results *results);

// The moments of the history, the peak and the end.
enum { MOST_POINTS = HISTORY_MOMENTS + 2 };

typedef struct {
  // The place's label is its caller.
  const Location *place;
  uint64_t most, values[MOST_POINTS];
} GrowthSeries;

// How the level went in the recording with the highest peak.
typedef struct {
  size_t count;
  // From its start, in rising order.
  uint64_t nanoseconds[MOST_POINTS], totals[MOST_POINTS];
  // Each place's part of the totals, the one that reaches the most first.
  VECTOR(GrowthSeries) series;
  RowSet places;
} Growth;

// It has no points if there is no history.
Growth growth_build(const Results *results);
void growth_finish(Growth *growth);

#endif
