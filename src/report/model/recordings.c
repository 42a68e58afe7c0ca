#include "report/model/recordings.h"

const Owner *recordings_group_of(const Results *results, const Owner *owner) {
  Division division = results->request->division;
  if (!owner || division == UNDIVIDED || division == BY_KERNEL)
    return NULL;
  return owner_widen(owner, division == BY_RANK ? BY_RANK : BY_PROCESS);
}

static const void *key_of(const Results *results, const Owner *group) {
  return group ? (const void *)group : results;
}

const Recording *recordings_best_of(const Results *results, const Owner *group) {
  return map_get(&results->best_recordings, key_of(results, group));
}

static void forget_peaks(Results *results, Profile *profile, const Owner *group) {
  FOR_EACH_IN_POOL (Record, record, &profile->records)
    if (recordings_group_of(results, record->owner) == group)
      record->values[results->layout.peak - 1] = 0;
}

static void forget_histories(Profile *profile) {
  FOR_EACH_IN_POOL (Record, record, &profile->records)
    record->history = 0;
  vector_finish(&profile->histories);
}

RecordingRank recordings_add(Results *results, const Process *process,
                             const ResultRecording *added) {
  Recording *recording = allocate(1, sizeof *recording);
  *recording = (Recording){process, *added, {{0}}};
  size_t count = added->totals.count < HISTORY_MOMENTS ? added->totals.count : HISTORY_MOMENTS;
  for (size_t i = 0; i < count; i++)
    recording->totals.values[i] = added->totals.items[i];
  recording->level.totals = (ResultSeries){recording->totals.values, count};
  vector_push(&results->recordings, recording);

  const Owner *group = recordings_group_of(results, process->as_process);
  const Recording *best = recordings_best_of(results, group), *highest = results->highest_recording;
  RecordingRank rank = {best && best->level.peak >= added->peak,
                        highest && highest->level.peak >= added->peak};
  Profile *profiles[] = {&results->pending, &results->profile};
  FOR_EACH_IN_ARRAY (profile, profiles) {
    if (best && !rank.loses_peak)
      forget_peaks(results, *profile, group);
    if (highest && !rank.loses_history)
      forget_histories(*profile);
  }
  if (!rank.loses_peak)
    map_put(&results->best_recordings, key_of(results, group), recording);
  if (!rank.loses_history)
    results->highest_recording = recording;
  return rank;
}
