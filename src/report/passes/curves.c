#include "report/passes/curves.h"

#include "report/passes/noise.h"
#include "report/passes/short_name.h"

#include <instrumentor/tool.h>
#include <math.h>

enum { FEWEST_FOR_BASELINE = 3, FEWEST_FOR_CURVE = 5 };

// The time for each piece of progress, and the variance of that estimate over its square.
typedef struct {
  double period, variance;
  uint64_t count;
} Estimate;

static Estimate estimate(const uint64_t *values) {
  double count = (double)values[__INSTRUMENTOR_EXPERIMENTS],
         progress = (double)values[__INSTRUMENTOR_PIECES],
         time = (double)values[__INSTRUMENTOR_TIME];
  if (progress == 0 || time == 0)
    return (Estimate){0, 0, progress == 0 ? 0 : values[__INSTRUMENTOR_EXPERIMENTS]};
  double period = time / progress;
  double residuals = (double)values[__INSTRUMENTOR_TIME_SQUARED] -
                     2 * period * (double)values[__INSTRUMENTOR_PRODUCT] +
                     period * period * (double)values[__INSTRUMENTOR_PIECES_SQUARED];
  return (Estimate){
      period, count > 1 && residuals > 0 ? residuals * count / (count - 1) / (time * time) : 0,
      values[__INSTRUMENTOR_EXPERIMENTS]};
}

static Point point_of(unsigned speed_up, Estimate own, Estimate baseline) {
  double ratio = own.period / baseline.period;
  bool has_error = own.count > 1 && baseline.count > 1;
  return (Point){speed_up, own.count, 100 * (1 - ratio),
                 has_error ? 100 * ratio *
                                 hypot(confidence_factor(own.count) * sqrt(own.variance),
                                       confidence_factor(baseline.count) * sqrt(baseline.variance))
                           : -1};
}

static int compare_points(const void *left, const void *right) {
  return ORDER(((const Point *)left)->speed_up, ((const Point *)right)->speed_up);
}

static void fit_line(Curve *curve) {
  // A single experiment may be this far off.
  enum { UNKNOWN_ERROR = 50 };
  double squares = 0, products = 0, errors = 0;
  FOR_EACH (point, &curve->points) {
    double weight = (double)point->experiments * point->speed_up;
    squares += weight * point->speed_up;
    products += weight * point->gain;
    errors += pow(
        weight * (point->error < 0 || point->error > UNKNOWN_ERROR ? UNKNOWN_ERROR : point->error),
        2);
    curve->experiments += point->experiments;
  }
  curve->slope = products / squares;
  curve->slope_error = sqrt(errors) / squares;
  curve->has_too_few = curve->experiments < FEWEST_FOR_CURVE;
}

static int compare_curves(const void *left_item, const void *right_item) {
  const Curve *left = left_item, *right = right_item;
  int orders[] = {ORDER(left->has_too_few, right->has_too_few),
                  ORDER(right->slope - right->slope_error, left->slope - left->slope_error),
                  strcmp(left->place.function, right->place.function),
                  ORDER(left->place.line, right->place.line)};
  return first_order(orders, COUNT_OF(orders));
}

// A label is such as "speed-up (25)".
static unsigned speed_up_of(const Location *place) {
  const char *number = strrchr(place->label, '(');
  return number ? (unsigned)strtoul(number + 1, NULL, 10) : 0;
}

static Curve *curve_at(Curves *curves, Map *positions, const Path *place) {
  if (!map_get(positions, place)) {
    vector_push(curves, (Curve){.place = *place->location});
    map_put(positions, place, map_number(curves->count));
  }
  return &curves->items[(uintptr_t)map_get(positions, place) - 1];
}

Curves curves_build(const Results *results) {
  const Layout *layout = &results->layout;
  // Each speed-up is a path under its place.
  Profile sums = profile_create(layout, layout->metrics.count);
  uint64_t unchanged[MOST_METRICS] = {0};
  FOR_EACH_IN_POOL (const Record, record, &results->profile.records) {
    const Location *site = record->path->location;
    Location place = location_reduce(site, PART_FUNCTION | PART_FILE | PART_LINE),
             speed_up = location_reduce(site, PART_LABEL);
    if (speed_up_of(site))
      profile_add(&sums, profile_path(&sums, profile_path(&sums, NULL, &place), &speed_up), NULL,
                  &results->profile, record);
    else
      layout_add_values(layout, unchanged, &(MetricSet){0}, record->values, record->present);
  }
  Estimate baseline = estimate(unchanged);
  Curves curves = {.baseline_experiments = baseline.period > 0 ? baseline.count : 0};
  Map positions = {0};
  FOR_EACH_IN_POOL (const Record, sum, &sums.records) {
    if (!curves.baseline_experiments || !estimate(sum->values).count)
      continue;
    Curve *curve = curve_at(&curves, &positions, sum->path->caller);
    vector_push(&curve->points,
                point_of(speed_up_of(sum->path->location), estimate(sum->values), baseline));
  }
  FOR_EACH (curve, &curves) {
    vector_sort(&curve->points, compare_points);
    fit_line(curve);
  }
  vector_sort(&curves, compare_curves);
  map_finish(&positions);
  profile_finish(&sums);
  return curves;
}

const char *curves_caution(const Curves *curves) {
  if (curves->baseline_experiments < FEWEST_FOR_BASELINE || !curves->count ||
      curves->items[0].has_too_few)
    return "There are too few experiments to predict anything; run longer or more often, since the "
           "runs add up";
  return NULL;
}

static void write_point(JsonWriter *json, const Point *point) {
  json_open(json, NULL, '{');
  json_write_count(json, "speedup", point->speed_up);
  json_write_count(json, "experiments", point->experiments);
  json_write_real(json, "gain", point->gain);
  if (point->error < 0)
    json_write_string(json, "error", NULL);
  else
    json_write_real(json, "error", point->error);
  json_close(json, '}');
}

void curves_write(JsonWriter *json, const Curves *curves) {
  json_open(json, "gains", '[');
  FOR_EACH (curve, curves) {
    char *name = short_name(curve->place.function);
    json_open(json, NULL, '{');
    json_write_string(json, "function", curve->place.function);
    json_write_string(json, "short_name", name);
    json_write_string(json, "file", curve->place.file);
    json_write_count(json, "line", curve->place.line);
    json_write_count(json, "experiments", curve->experiments);
    json_write_boolean(json, "too_few", curve->has_too_few);
    json_write_real(json, "slope", curve->slope);
    json_write_real(json, "slope_error", curve->slope_error);
    json_open(json, "curve", '[');
    FOR_EACH (point, &curve->points)
      write_point(json, point);
    json_close(json, ']');
    json_close(json, '}');
    free(name);
  }
  json_close(json, ']');
}

void curves_finish(Curves *curves) {
  FOR_EACH (curve, curves)
    vector_finish(&curve->points);
  vector_finish(curves);
}
