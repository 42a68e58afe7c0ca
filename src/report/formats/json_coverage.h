// Coverage in JSON: its totals, and what the page shows of it.
#ifndef REPORT_FORMATS_JSON_COVERAGE_H
#define REPORT_FORMATS_JSON_COVERAGE_H

#include "report/passes/coverage.h"
#include "report/passes/names.h"
#include "support/json_writer.h"

// The member "coverage", with the totals.
void json_write_coverage(JsonWriter *json, const Results *results);
// The page's member "files": for each its ratios, its functions and its branches, the worst first.
void json_write_covered_files(JsonWriter *json, const Results *results, Names *names);

#endif
