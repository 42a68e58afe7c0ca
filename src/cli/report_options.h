// The options that `report` and `run` share, and what they ask for.
#ifndef CLI_REPORT_OPTIONS_H
#define CLI_REPORT_OPTIONS_H

#include "cli/command.h"
#include "report/formats/formats.h"

#define FORMAT_WORD(name) " " #name

// clang-format off
#define REPORT_OPTIONS \
  {"format", 0, "FORMAT", "what to write", &REPORT_FORMATS(FORMAT_WORD)[1]}, \
  {"by", 0, "WHAT", "keep these apart in every table", DIVISION_NAMES}, \
  {"diff", 0, "BASE", "show what has changed since this result, folder, or previous run", NULL}, \
  {"top", 0, "N", "show the N heaviest rows of each table; 0 for all", NULL}, \
  {"tree", 0, NULL, "show the call paths instead of the tables", NULL}, \
  {"callers", 0, NULL, "with --tree: go from each function up to its callers", NULL}, \
  {"metric", 0, "COLUMN", "order and weigh by this column, named by its JSON key", NULL}, \
  {"focus", 0, "REGEX", "keep only the paths through a function that matches", NULL}, \
  {"no-inlines", 0, NULL, "count inlined code as the function that holds it", NULL}, \
  {"include", 0, "REGEX", "take files that match for own code", NULL}, \
  {"exclude", 0, "REGEX", "take files that match for foreign code", NULL}, \
  {"all-files", 0, NULL, "take all code for own, libraries too", NULL}, \
  {"patch", 0, "FILE", "count only the lines that this unified diff adds or changes", NULL}, \
  {"fail-under", 0, "PERCENT", "exit with 3 if fewer of the lines ran", NULL}, \
  {"fail-on-growth", 0, "PERCENT", "with --diff: exit with 3 if the total has grown by more", NULL}, \
  {"fail-on-findings", 0, NULL, "exit with 3 if there is a finding", NULL}, \
  {"full-names", 0, NULL, "show names and paths whole", NULL}, \
  {"source-map", 0, "OLD=NEW", "files that were under OLD are now under NEW", NULL}, \
  {"embed", 0, "PATH", "let the page hold this file or folder, source or not", NULL}
// clang-format on

typedef struct {
  const char *format, *output;
  Request request;
  Patch patch;
  Strings bases;
  // Each is negative unless it is given.
  double least_percent, most_growth;
  bool fails_on_findings;
  // The position plus 1 of the base that was given as "previous", or 0.
  size_t previous;
} ReportOrder;

// Exits on bad usage. The order must stay where it is.
void report_order_read(ReportOrder *order, const Arguments *arguments);
// Makes a base of "previous" the run before `folder`, or with null the latest. A base that is
// missing is fatal.
void report_order_find_bases(ReportOrder *order, const char *folder);
void report_order_finish(ReportOrder *order);

#endif
