#include "report/passes/growth.h"

#include "report/model/recordings.h"
#include "report/passes/group.h"

// Besides the moments of a history.
enum { AT_PEAK = HISTORY_MOMENTS, AT_END };

typedef struct {
  uint64_t nanoseconds, total;
  unsigned moment;
} Point;

// In the order of time. Returns how many there are.
static size_t list_points(const ResultRecording *level, Point points[MOST_POINTS]) {
  size_t count = 0;
  bool has_peak = false;
  for (unsigned i = 0; i <= level->totals.count; i++) {
    uint64_t time = level->start_ns + i * level->interval_ns;
    if (!has_peak && level->totals.count && (i == level->totals.count || time > level->peak_ns)) {
      points[count++] = (Point){level->peak_ns, level->peak, AT_PEAK};
      has_peak = true;
    }
    if (i < level->totals.count)
      points[count++] = (Point){time, level->totals.items[i], i};
  }
  if (count && level->end_ns >= points[count - 1].nanoseconds)
    points[count++] = (Point){level->end_ns, level->last, AT_END};
  return count;
}

static void add_track(Results *timeline, const Results *results, const Recording *recording) {
  Process model = *recording->process;
  // A timeline that comes from a report has its tracks already, and no run to be known by.
  if (!model.identity && timeline != results)
    return;
  Process *process = results_adopt_process(timeline, &model);
  const EventKind *kind = spool_kind(
      &timeline->events, (EventKind){results_intern(timeline, results->layout.level_name), no_text,
                                     no_text, .phase = EVENT_VALUE});
  Point points[MOST_POINTS];
  for (size_t i = 0, count = list_points(&recording->level, points); i < count; i++)
    spool_add(&timeline->events,
              (Span){owners_thread(&timeline->owners, process, 0), kind, points[i].nanoseconds,
                     points[i].nanoseconds, points[i].total, (int64_t)i});
}

void growth_add_tracks(Results *timeline, const Results *results) {
  FOR_EACH (recording, &results->recordings)
    add_track(timeline, results, *recording);
}

void growth_complete(Results *results) {
  Layout *layout = &results->layout;
  if (!layout->level || !layout->peak)
    return;
  if (results->unfinished_count)
    layout->metrics.items[layout->level - 1].heading = layout->level_name;
  if (results->recordings.count < 2)
    return;
  results->lacks_shares |= (layout->weight & metric_set_of(layout->peak)) != 0;
  results->wholes[layout->peak - 1] = 0;
  FOR_EACH (each, &results->recordings)
    if (*each ==
        recordings_best_of(results, recordings_group_of(results, (*each)->process->as_process)))
      results->wholes[layout->peak - 1] += (*each)->level.peak;
}

static uint64_t value_at(const Results *results, const Record *record, unsigned moment) {
  ResultSeries history = profile_history_of(&results->profile, record);
  return moment == AT_PEAK  ? record->values[results->layout.peak - 1]
         : moment == AT_END ? record->values[results->layout.level - 1]
         : history.count    ? history.items[moment]
                            : 0;
}

static int compare_series(const void *left, const void *right) {
  return ORDER(((const GrowthSeries *)right)->most, ((const GrowthSeries *)left)->most);
}

static void add_series(Growth *growth, const Results *results, const Point *points) {
  const TableLayout by_caller = {.parts = PART_FUNCTION | PART_FILE | PART_LINE | PART_CALLERS,
                                 .caller_count = 1};
  const Owner *group =
      recordings_group_of(results, results->highest_recording->process->as_process);
  Map positions = {0};
  FOR_EACH_IN_POOL (const Record, record, &results->profile.records) {
    if (recordings_group_of(results, record->owner) != group ||
        !(record->history || value_at(results, record, AT_PEAK) ||
          value_at(results, record, AT_END)))
      continue;
    const Location *place = group_place_of(&growth->places, record->path, by_caller);
    if (!map_get(&positions, place)) {
      vector_push(&growth->series, (GrowthSeries){.place = place});
      map_put(&positions, place, map_number(growth->series.count));
    }
    GrowthSeries *series = &growth->series.items[(uintptr_t)map_get(&positions, place) - 1];
    for (size_t i = 0; i < growth->count; i++) {
      series->values[i] += value_at(results, record, points[i].moment);
      series->most = series->values[i] > series->most ? series->values[i] : series->most;
    }
  }
  map_finish(&positions);
  vector_sort(&growth->series, compare_series);
}

Growth growth_build(const Results *results) {
  Growth growth = {.places = row_set_create(&results->layout)};
  const Recording *highest = results->highest_recording;
  Point points[MOST_POINTS];
  growth.count = highest ? list_points(&highest->level, points) : 0;
  if (!growth.count)
    return growth;
  // Records that have been merged no longer say what this one recording had at its end.
  growth.count -= points[growth.count - 1].moment == AT_END &&
                  results->wholes[results->layout.level - 1] != highest->level.last;
  for (size_t i = 0; i < growth.count; i++) {
    growth.nanoseconds[i] = points[i].nanoseconds - highest->level.start_ns;
    growth.totals[i] = points[i].total;
  }
  add_series(&growth, results, points);
  return growth;
}

void growth_finish(Growth *growth) {
  vector_finish(&growth->series);
  row_set_finish(&growth->places);
}
