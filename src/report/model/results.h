// The merged results of one tool, from any number of processes.
#ifndef REPORT_MODEL_RESULTS_H
#define REPORT_MODEL_RESULTS_H

#include "report/model/profile.h"
#include "report/model/runs.h"
#include "report/model/spool.h"
#include "report/model/traffic.h"

#include <time.h>

// See ResultMention. The place's label is the text.
typedef struct {
  Location place;
  Locations path;
} Mention;

typedef VECTOR(Mention) Mentions;

void mentions_finish(Mentions *mentions);

// A row of one of the tool's own tables, until its keys have their names.
typedef struct {
  struct Results *table;
  Mentions keys;
  uint64_t values[MOST_OWN_COLUMNS];
} OwnRow;

typedef struct {
  // Its label is the message, from the first process that had it.
  Location place;
  const char *format;
  uint64_t count;
  // Innermost first, each at the line that it was running.
  Locations path;
  // See ResultFinding.
  FindingKind kind;
  uint64_t amount, key;
  Mentions notes;
} Finding;

typedef VECTOR(Finding *) Findings;

typedef struct {
  const Process *process;
  // Its totals are those that follow.
  ResultRecording level;
  History totals;
} Recording;

// What is known of a source file whose lines were counted.
typedef struct {
  const char *path;
  // See source_checksum. It is 0 if no result has said.
  uint32_t checksum;
  // Results have different checksums; the file now has another; it cannot be read.
  bool has_versions, has_changed, is_unread;
} SourceFile;

typedef struct {
  uint64_t build;
  // Some result of it has the places that never ran, and some other relies on that.
  bool has_whole, has_partial;
  const char *program;
} ResultsOfBuild;

// Each is the results' own, or outlives them.
typedef VECTOR(const char *) Texts;

// Adds the text unless that very pointer is there. False if it was.
bool texts_add(Texts *texts, const char *text);

typedef struct Results {
  char *tool;
  const Request *request;
  Layout layout;
  StringMap strings;
  Pool mappings;
  Owners owners;
  // What has been read since the passes last ran. Its owners are threads or kernels; or a process,
  // for the part of a site's values that its threads' shares do not explain.
  Profile pending;
  // What the passes have made of all before that. Its owners are those of the request's division.
  Profile profile;
  // Who had how much of the weight. Records have only that one value, and only the end of a path.
  Profile shares;
  Runs runs;
  Spool events;
  Findings findings;
  StringMap findings_by_key;
  // The holders of locks are among the findings until those are arranged.
  Findings holders;
  Pool traffic;
  // Each of the tool's own tables is results of its own, with the table's name as its tool.
  VECTOR(struct Results *) own_tables;
  VECTOR(OwnRow *) own_rows;
  StringMap own_rows_by_key;
  // For a layout with a level; see recordings.h.
  VECTOR(Recording *) recordings;
  const Recording *highest_recording;
  Map best_recordings;
  // For coverage: SourceFiles and ResultsOfBuilds.
  Pool sources, builds;
  // The names of the objects, archives and programs that have listed their lines.
  Texts listings;
  // The patch's source files that no result knows, and those that lack the lines which it adds.
  Texts unknown_patched, misfit_patched;
  // The files of functions that were compiled without line tables.
  Texts files_without_lines;
  // What the tool has said of its own numbers.
  Texts cautions;
  // See RESULT_FILTERS_KEY. These are of the reports that have been read.
  Texts earlier_filters;

  // The sum of each metric over the whole run, with what the request has left out.
  uint64_t wholes[MOST_METRICS];
  // The part of those that no record has, since it is foreign code's.
  uint64_t foreign[MOST_METRICS];
  // The metrics that some record has.
  MetricSet present;
  // Some record has a level, but does not say how much of that is lost.
  bool lacks_lost;
  // The part of the weight that is our own code's, and that which could not be sampled.
  uint64_t overhead, unsampled;
  ResultTotals totals;
  uint64_t process_count;
  // The processes that were killed, or are still running.
  uint64_t unfinished_count;
  bool is_sampled;
  // `instrumentor run` has noted that its command failed.
  bool has_failed;
  // Some site is of own code, and is not excluded.
  bool has_own_sites;
  // Some paths come from an earlier report, and so may be cut down to own code already.
  bool has_shortened_paths;
  // The files that ran, and cannot be read as they were.
  Texts lost_objects;
  // Of the first result that said, and whether another has said otherwise.
  const char *program;
  uint64_t build;
  bool mixes_builds;
  // There are no values for each thread: they are missing, or too many to keep.
  bool lacks_shares;
  // What they are compared with, or null.
  const struct Results *base;
} Results;

// A section for each tool, in the order of their names.
typedef struct Report {
  Results **items;
  size_t count, capacity;
  const Request *request;
  // While it is read: how many results have been begun, and the run of the present one as Input has
  // it.
  size_t begun_count;
  unsigned run;
  bool has_several_runs, has_repeats;
  // The request has left out a tool.
  bool lacks_tool;
  // What it was read from; and the command that has left that, or null. The report owns both.
  char *name, *command;
  // When that command was run, or else when the last file was written.
  time_t date;
  // The files that are left out.
  Strings damaged;
  // What it is compared with, or null.
  const struct Report *base;
  // The warnings that have been given so far, or null.
  const Strings *warnings;
} Report;

// Whether the request wants the tool. The report notes if not.
bool report_wants(Report *report, const char *tool);

// Finds or adds the section, and takes over the layout.
Results *report_section(Report *report, const char *tool, Layout *layout, bool is_slowed);
void report_finish(Report *report);

// The results' own copy of a text.
const char *results_intern(Results *results, const char *text);
// The same for a path, which may have moved.
const char *results_intern_path(Results *results, const char *path);
// Adds to the finding that is the same, or else copies this one.
void results_add_finding(Results *results, const Finding *finding);
void finding_free(Finding *finding);
// Adds to the row that has the same keys, and takes them over.
void results_add_own_row(Results *results, OwnRow *row);
void results_drop_own_rows(Results *results);
// Finds or adds an extra metric, and returns its position. Records move.
unsigned results_add_metric(Results *results, const char *key);

// How many samples of one weight would say as much as these. Older results have only their number.
static inline double results_even_samples(const Results *results) {
  const ResultTotals *totals = &results->totals;
  double count = (double)totals->samples, time = (double)totals->sampled_us,
         even = totals->squared_us ? time * time / (double)totals->squared_us : count;
  return even < count && even >= 1 ? even : count;
}

static inline bool results_are_of_coverage(const Results *results) {
  return layout_is_of_coverage(&results->layout);
}

#define ALL_EXCLUDED "--exclude leaves no source lines"

static inline bool results_are_all_excluded(const Results *results) {
  return results->request->excluded.count && !results->has_own_sites;
}

static inline double percent_of_whole(uint64_t part, uint64_t whole) {
  return whole ? 100 * (double)part / (double)whole : 0;
}

static inline uint64_t results_whole(const Results *results) {
  return layout_weight(&results->layout, results->wholes);
}
// The same process as `other`, which belongs to another tool's results.
Process *results_adopt_process(Results *results, const Process *other);

#endif
