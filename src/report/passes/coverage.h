// Coverage by file, as the formats show it.
#ifndef REPORT_PASSES_COVERAGE_H
#define REPORT_PASSES_COVERAGE_H

#include "report/model/results.h"

typedef struct {
  uint64_t found, hit;
} Ratio;

// Branches are tallied by their ways.
typedef enum { OF_LINES, OF_FUNCTIONS, OF_BRANCHES, RATIO_COUNT } RatioKind;

const char *ratio_name(RatioKind kind);
// Of nothing, all is covered. Nearly all is not shown as all, nor nearly none as none.
double ratio_percent(Ratio ratio);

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
  Ratio ratios[RATIO_COUNT];
  // Both are in the order of the file.
  VECTOR(CoveredLine) lines;
  VECTOR(CoveredFunction) functions;
} CoveredFile;

typedef struct {
  Ratio ratios[RATIO_COUNT];
  // The worst first.
  VECTOR(CoveredFile) files;
  // It holds the ways.
  Profile lines;
} Coverage;

Coverage coverage_build(const Results *results);
void coverage_finish(Coverage *coverage);
void ratios_add(Ratio sums[RATIO_COUNT], const Ratio added[RATIO_COUNT]);
Ratio branch_ratio(Branch branch);
Ratio line_branch_ratio(const CoveredLine *line);

#endif
