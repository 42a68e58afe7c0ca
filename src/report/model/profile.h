// The model that readers make, passes turn into itself, and formats print. Locations and paths are
// interned, so equal ones are the same pointer.
#ifndef REPORT_MODEL_PROFILE_H
#define REPORT_MODEL_PROFILE_H

#include "abi/result.h"
#include "report/model/layout.h"
#include "report/model/line_sets.h"
#include "report/model/locations.h"
#include "report/model/owners.h"
#include "support/pool.h"

typedef struct Path {
  // Null for an outermost call, or a site.
  const struct Path *caller;
  const Location *location;
  // How many paths came before it. Its caller is among those.
  size_t number;
} Path;

// Every value is the path's own, and so adds up. That holds for an inclusive metric too: what a
// report shows of one is the sum over a path and all paths under it.
typedef struct {
  const Path *path;
  // Null if it is not known, or of no interest.
  const Owner *owner;
  // The metrics that have a value, even 0.
  MetricSet present;
  union {
    // A position in the profile's list plus 1, or 0. A site has the first, and a path the second if
    // its layout has a level.
    uint32_t ways, history;
    // Any other path has this. It is empty unless its calls are counted.
    LineSet call_lines;
  };
  uint64_t values[];
} Record;

// Whether any is not 0.
bool record_has_value(const Layout *layout, const Record *record);

// In order.
typedef VECTOR(ResultWay) Ways;

void ways_add(Ways *ways, ResultWay added);

// A record's part of the level, at each moment of the recording with the highest peak.
typedef struct {
  uint64_t values[HISTORY_MOMENTS];
} History;

typedef struct {
  const Layout *layout;
  Pool locations, paths, records, line_sets;
  VECTOR(Ways) ways;
  VECTOR(History) histories;
} Profile;

// Records have room for `value_count` values.
Profile profile_create(const Layout *layout, unsigned value_count);
void profile_finish(Profile *profile);
// Makes room for the metrics that the layout has gained. Records move.
void profile_widen(Profile *profile);

// These find or add.
const Path *profile_path(Profile *profile, const Path *caller, const Location *location);
Record *profile_record(Profile *profile, const Path *path, const Owner *owner);
// The first does nothing if the layout has a level, and the second unless it has.
void profile_add_way(Profile *profile, Record *record, ResultWay way);
void profile_add_history(Profile *profile, Record *record, ResultSeries history);
// It does nothing if the layout has a level.
void profile_add_call_line(Profile *profile, Record *record, const char *file, uint32_t line);
// Null if there is none.
const Path *profile_find_path(const Profile *profile, const Path *caller, const Location *location);
// These are empty if it has none.
Ways profile_ways_of(const Profile *profile, const Record *record);
ResultSeries profile_history_of(const Profile *profile, const Record *record);
LineSet profile_call_lines_of(const Profile *profile, const Path *path, const Owner *owner);
// Adds a record of the profile `from`, under another path and owner.
void profile_add(Profile *profile, const Path *path, const Owner *owner, const Profile *from,
                 const Record *record);

// Replaces the contents of `frames`.
void path_list(const Path *path, Locations *frames);

// Changes the frames, and perhaps the values, of one record. False leaves the record out.
typedef bool PathRewriter(void *context, Locations *frames, Record *record);

// Records that come to have the same path are merged. The old paths last until this returns.
void profile_rewrite(Profile *profile, PathRewriter *rewrite, void *context);

#endif
