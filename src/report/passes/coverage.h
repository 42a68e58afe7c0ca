// Coverage by file, as the formats show it.
#ifndef REPORT_PASSES_COVERAGE_H
#define REPORT_PASSES_COVERAGE_H

#include "report/model/results.h"

typedef struct {
  uint64_t found, hit;
} Tally;

// Branches are tallied by their ways.
typedef enum { OF_LINES, OF_FUNCTIONS, OF_BRANCHES, TALLY_COUNT } TallyKind;

const char *tally_name(TallyKind kind);
// Of nothing, all is covered. Nearly all is not shown as all, nor nearly none as none.
double tally_percent(Tally tally);

// The ways of one branch.
typedef RESULT_LIST(const ResultWay) Branch;

typedef struct {
  uint32_t number;
  // False if the line has only a branch, or a function's name.
  bool is_counted;
  uint64_t count;
  VECTOR(Branch) branches;
} CoveredLine;

// With all its instances.
typedef struct {
  const Location *place;
  uint64_t calls;
} CoveredFunction;

typedef struct {
  const char *path;
  Tally tallies[TALLY_COUNT];
  // Both are in the order of the file.
  VECTOR(CoveredLine) lines;
  VECTOR(CoveredFunction) functions;
} CoveredFile;

typedef struct {
  Tally tallies[TALLY_COUNT];
  // The worst first.
  VECTOR(CoveredFile) files;
  // It holds the ways.
  Profile lines;
} Coverage;

static inline bool results_are_of_coverage(const Results *results) {
  return layout_line_metric(&results->layout) >= 0;
}

Coverage coverage_build(const Results *results);
void coverage_finish(Coverage *coverage);
void tallies_add(Tally sums[TALLY_COUNT], const Tally added[TALLY_COUNT]);
Tally branch_tally(Branch branch);
Tally line_branch_tally(const CoveredLine *line);

#endif
