// Compares results with those of an earlier run, in which lines and folders may have been
// elsewhere.
#ifndef REPORT_PASSES_DIFF_H
#define REPORT_PASSES_DIFF_H

#include "report/model/results.h"
#include "report/passes/rows.h"

// Gives each section its base. It is fatal if none has one.
void diff_pair_sections(Report *report, const Report *base);
// Gives each row its base. What only the base has becomes an empty row. With `has_lines`, a row is
// a line, and is known by its distance from the first of its function.
void diff_match(RowSet *rows, const RowSet *base, const Results *results, bool has_lines);
// The value that the row's base has for a metric of these results.
uint64_t diff_base_value(const Results *results, const Row *row, unsigned metric);

#endif
