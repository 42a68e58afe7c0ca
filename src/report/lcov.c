// The tracefile that genhtml and coverage services read.
#include "report/formats.h"

#include "report/tables.h"

#include <inttypes.h>

static int compare_places(const void *left_item, const void *right_item) {
  const Key *left = &(*(Row *const *)left_item)->key, *right = &(*(Row *const *)right_item)->key;
  if (left->file != right->file)
    return strcmp(left->file, right->file);
  if (left->line != right->line)
    return left->line < right->line ? -1 : 1;
  return strcmp(left->function, right->function);
}

// A comma would end the name for older versions of lcov.
static void append_function(Text *text, const char *label, uint64_t number, const Row *row) {
  text_printf(text, "%s:%" PRIu64 ",", label, number);
  size_t start = text->length;
  report_append_name(text, row->key.function, "");
  for (size_t i = start; i < text->length; i++)
    if (text->data[i] == ',')
      text->data[i] = ';';
  text_append(text, "\n");
}

static void append_functions(Text *text, int calls, Row *const *rows, size_t count) {
  size_t found = 0, hit = 0;
  for (size_t i = 0; i < count; i++)
    if (calls >= 0 && rows[i]->present & 1U << calls)
      append_function(text, "FN", rows[i]->key.line, rows[i]);
  for (size_t i = 0; i < count; i++)
    if (calls >= 0 && rows[i]->present & 1U << calls) {
      append_function(text, "FNDA", rows[i]->values[calls], rows[i]);
      found++;
      hit += rows[i]->values[calls] != 0;
    }
  text_printf(text, "FNF:%zu\nFNH:%zu\n", found, hit);
}

// The ways of a branch that was never reached have no count.
static void append_ways(Text *text, unsigned line, const Ways *ways) {
  for (size_t first = 0, end = 0; first < ways->count; first = end) {
    bool was_reached = false;
    for (; end < ways->count && ways->items[end].branch == ways->items[first].branch; end++)
      was_reached |= ways->items[end].count != 0;
    for (const Way *way = ways->items + first; way != ways->items + end; way++) {
      text_printf(text, "BRDA:%u,%" PRIu64 ",%" PRIu64 ",", line, way->branch, way->successor);
      text_printf(text, was_reached ? "%" PRIu64 "\n" : "-\n", way->count);
    }
  }
}

static void append_branches(Text *text, Row *const *rows, size_t count) {
  size_t found = 0, hit = 0;
  for (size_t i = 0; i < count;) {
    unsigned line = rows[i]->key.line;
    Ways ways = {0};
    for (; i < count && rows[i]->key.line == line; i++)
      FOR_EACH (way, &rows[i]->ways)
        ways_add(&ways, *way);
    append_ways(text, line, &ways);
    found += ways.count;
    FOR_EACH (way, &ways)
      hit += way->count != 0;
    vector_finish(&ways);
  }
  if (found)
    text_printf(text, "BRF:%zu\nBRH:%zu\n", found, hit);
}

// Several functions can share a line, as the instances of a template do.
static void append_lines(Text *text, int runs, Row *const *rows, size_t count) {
  size_t found = 0, hit = 0;
  for (size_t i = 0; i < count;) {
    Row line = {.key = rows[i]->key};
    for (; i < count && rows[i]->key.line == line.key.line; i++)
      row_add(&line, rows[i]);
    if (!(line.present & 1 << runs))
      continue;
    text_printf(text, "DA:%u,%" PRIu64 "\n", line.key.line, line.values[runs]);
    found++;
    hit += line.values[runs] != 0;
  }
  text_printf(text, "LF:%zu\nLH:%zu\n", found, hit);
}

// The metric that tells whether a line ran, or -1 if the tool lists only those that did.
static int line_metric(const Layout *layout) {
  for (unsigned i = 0; i < layout->metrics.count; i++)
    if (layout->metrics.items[i].derivation == COUNTS_NONZERO)
      return (int)layout->metrics.items[i].source;
  return -1;
}

static void append_results(Text *text, const Results *results) {
  VECTOR(Row *) rows = {0};
  FOR_EACH (row, &results->records.rows)
    if ((*row)->key.line)
      vector_push(&rows, *row);
  if (!rows.count)
    fatal("the results have no source lines\nCompile the program with -g.");
  qsort(rows.items, rows.count, sizeof(Row *), compare_places);
  for (size_t first = 0, end = 0; first < rows.count; first = end) {
    while (end < rows.count && rows.items[end]->key.file == rows.items[first]->key.file)
      end++;
    text_append(text, "TN:\nSF:");
    report_append_name(text, rows.items[first]->key.file, "");
    text_append(text, "\n");
    append_functions(text, layout_find(&results->layout, "calls"), rows.items + first, end - first);
    append_branches(text, rows.items + first, end - first);
    append_lines(text, line_metric(&results->layout), rows.items + first, end - first);
    text_append(text, "end_of_record\n");
  }
  vector_finish(&rows);
}

void report_append_lcov(Text *text, const Report *report) {
  bool has_coverage = false;
  const char *other = "";
  FOR_EACH (results, report) {
    has_coverage |= line_metric(&(*results)->layout) >= 0;
    other = (*results)->tool;
  }
  if (!has_coverage)
    fatal(
        "the lcov format is for results of coverage, and these are of %s\nChoose another --format.",
        other);
  FOR_EACH (results, report) {
    if (line_metric(&(*results)->layout) >= 0)
      append_results(text, *results);
    else
      diagnose(SEVERITY_WARNING,
               "the results of %s are left out, since the lcov format is for coverage",
               (*results)->tool);
  }
}
