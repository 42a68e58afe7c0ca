// How a tool's level went in each process. The peaks of several do not add up to anything that
// happened, so of those that a report merges, only the highest keeps its peak.
#ifndef REPORT_MODEL_RECORDINGS_H
#define REPORT_MODEL_RECORDINGS_H

#include "report/model/results.h"

// What the records that follow may keep.
typedef struct {
  bool loses_peak, loses_history;
} RecordingRank;

// Takes the peak and the histories from the records of any recording that this one beats.
RecordingRank recordings_add(Results *results, const Process *process,
                             const ResultRecording *added);
// What a record is merged within, for its peak: a process, a rank, or else null.
const Owner *recordings_group_of(const Results *results, const Owner *owner);
// The highest of that group, or null.
const Recording *recordings_best_of(const Results *results, const Owner *group);

#endif
