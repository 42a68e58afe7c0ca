// What experiments predict: how much faster the program gets if a place is made faster.
#ifndef REPORT_PASSES_CURVES_H
#define REPORT_PASSES_CURVES_H

#include "report/model/results.h"

// Gains and errors are in percent of the program's time. The truth is within the error 19 times in
// 20; it is negative if one experiment is all there is.
typedef struct {
  unsigned speed_up;
  uint64_t experiments;
  double gain, error;
} Point;

typedef struct {
  Location place;
  VECTOR(Point) points;
  uint64_t experiments;
  // The gain for each percent of speed-up, of the straight line that fits best.
  double slope, slope_error;
  bool has_too_few;
} Curve;

// The place that is surest to gain most is first.
typedef struct {
  Curve *items;
  size_t count, capacity;
  // The experiments that changed nothing, which all others are measured against.
  uint64_t baseline_experiments;
} Curves;

Curves curves_build(const Results *results);
// Why none of the curves can be trusted, or null.
const char *curves_caution(const Curves *curves);
void curves_write(JsonWriter *json, const Curves *curves);
void curves_finish(Curves *curves);

#endif
