// The tracefile that genhtml and coverage services read.
#include "report/formats.h"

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

static void append_functions(Text *text, Row *const *rows, size_t count) {
  size_t found = 0, hit = 0;
  for (size_t i = 0; i < count; i++)
    if (rows[i]->present & 1 << COVERAGE_CALLS)
      append_function(text, "FN", rows[i]->key.line, rows[i]);
  for (size_t i = 0; i < count; i++)
    if (rows[i]->present & 1 << COVERAGE_CALLS) {
      append_function(text, "FNDA", rows[i]->values[COVERAGE_CALLS], rows[i]);
      found++;
      hit += rows[i]->values[COVERAGE_CALLS] != 0;
    }
  text_printf(text, "FNF:%zu\nFNH:%zu\n", found, hit);
}

// Several functions can share a line, as the instances of a template do.
static void append_lines(Text *text, Row *const *rows, size_t count) {
  size_t found = 0, hit = 0;
  for (size_t i = 0; i < count;) {
    Row line = {.key = rows[i]->key};
    for (; i < count && rows[i]->key.line == line.key.line; i++)
      row_add(&line, rows[i]);
    if (!(line.present & 1 << COVERAGE_COUNT))
      continue;
    text_printf(text, "DA:%u,%" PRIu64 "\n", line.key.line, line.values[COVERAGE_COUNT]);
    found++;
    hit += line.values[COVERAGE_COUNT] != 0;
  }
  text_printf(text, "LF:%zu\nLH:%zu\n", found, hit);
}

void report_append_lcov(Text *text, const Results *results) {
  if (!string_equals(results->kind->tool, "coverage"))
    fatal("the lcov format is for results of the coverage tool, and these are of %s\n"
          "Choose another --format.",
          results->kind->tool);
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
    append_functions(text, rows.items + first, end - first);
    append_lines(text, rows.items + first, end - first);
    text_append(text, "end_of_record\n");
  }
  vector_finish(&rows);
}
