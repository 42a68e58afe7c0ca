// The tracefile that genhtml and coverage services read. lcov 1 takes the end line of a function
// for its name, and lcov 2 warns without one, so there is a format for each.
#include "report/formats/formats.h"

#include "report/passes/coverage.h"
#include "report/passes/names.h"

#include <inttypes.h>

typedef struct {
  const Record *record;
  const Location *place;
  unsigned end_line;
  // Another function of the file has its name.
  bool has_namesake;
  // Lines that lcov 2 takes for its own have run, though it has not. lcov forgives that in a
  // lambda.
  bool passes_for_lambda;
} Function;

typedef struct {
  Text *text;
  const CoveredFile *file;
  bool has_end_lines;
  // The metric of a function's calls, or -1.
  int calls;
  // Of the file, in order.
  const Record *const *records;
  size_t record_count;
  VECTOR(Function) functions;
} Writer;

static int compare_places(const void *left_item, const void *right_item) {
  const Location *left = (*(Record *const *)left_item)->path->location,
                 *right = (*(Record *const *)right_item)->path->location;
  int orders[] = {strcmp(left->file, right->file), ORDER(left->line, right->line),
                  strcmp(left->function, right->function)};
  return first_order(orders, COUNT_OF(orders));
}

// Unlike the file's own list, this has each instance of a template.
static void gather_functions(Writer *writer) {
  Map positions = {0};
  for (size_t i = 0; i < writer->record_count; i++) {
    const Record *record = writer->records[i];
    const Location *place = record->path->location;
    size_t position = (uintptr_t)map_get(&positions, place->function);
    if (writer->calls >= 0 && record->present >> writer->calls & 1) {
      vector_push(&writer->functions, (Function){record, place, place->line, position != 0, false});
      map_put(&positions, place->function, map_number(writer->functions.count));
    } else if (position) {
      writer->functions.items[position - 1].end_line = place->line;
    }
  }
  map_finish(&positions);
}

// The first line from this one on that has run, or UINT_MAX.
static unsigned next_run_line(const Writer *writer, unsigned first) {
  const CoveredLine *lines = writer->file->lines.items;
  size_t low = 0, count = writer->file->lines.count;
  for (size_t high = count; low < high;) {
    size_t middle = (low + high) / 2;
    if (lines[middle].number < first)
      low = middle + 1;
    else
      high = middle;
  }
  while (low < count && !lines[low].count)
    low++;
  return low < count ? lines[low].number : UINT32_MAX;
}

// To lcov 2, the functions that start on one line are one. With no end line, it takes that to reach
// up to the next which is no lambda.
static void fit_functions(Writer *writer) {
  unsigned next_start = UINT32_MAX;
  for (size_t end = writer->functions.count, first; end; end = first) {
    Function *functions = writer->functions.items;
    unsigned start = functions[end - 1].place->line, end_line = start;
    bool has_run = false;
    for (first = end; first && functions[first - 1].place->line == start; first--) {
      has_run |= writer->calls >= 0 && functions[first - 1].record->values[writer->calls];
      end_line =
          functions[first - 1].end_line > end_line ? functions[first - 1].end_line : end_line;
    }
    unsigned limit = has_run ? UINT32_MAX : next_run_line(writer, start + 1);
    bool is_lambda =
        !has_run && next_run_line(writer, start) < (writer->has_end_lines ? start + 1 : next_start);
    for (size_t i = first; i < end; i++) {
      functions[i].end_line = end_line < limit ? end_line : limit - 1;
      functions[i].passes_for_lambda = is_lambda;
    }
    next_start = is_lambda ? next_start : start;
  }
}

// A comma would end the name for lcov 1.
static void append_function_name(Text *text, const Function *function) {
  size_t start = text->length;
  text_append_name(text, function->place->function, "");
  for (char *comma = text->data + start; (comma = strchr(comma, ','));)
    *comma = ';';
  if (function->has_namesake)
    text_printf(text, " (line %u)", function->place->line);
  text_append(text, function->passes_for_lambda ? " {lambda()}\n" : "\n");
}

static void append_functions(const Writer *writer) {
  size_t hit = 0;
  FOR_EACH (function, &writer->functions) {
    text_printf(writer->text, writer->has_end_lines ? "FN:%u,%u," : "FN:%u,", function->place->line,
                function->end_line);
    append_function_name(writer->text, function);
  }
  FOR_EACH (function, &writer->functions) {
    text_printf(writer->text, "FNDA:%" PRIu64 ",", function->record->values[writer->calls]);
    append_function_name(writer->text, function);
    hit += function->record->values[writer->calls] != 0;
  }
  text_printf(writer->text, "FNF:%zu\nFNH:%zu\n", writer->functions.count, hit);
}

// The ways of a branch that was never reached have no count.
static void append_branches(Text *text, const CoveredFile *file) {
  FOR_EACH (line, &file->lines)
    FOR_EACH (branch, &line->branches) {
      bool was_reached = branch_ratio(*branch).hit;
      FOR_EACH (way, branch) {
        text_printf(text, "BRDA:%u,%td,%" PRIu64 ",", line->number, branch - line->branches.items,
                    way->successor);
        text_printf(text, was_reached ? "%" PRIu64 "\n" : "-\n", way->count);
      }
    }
  Ratio ways = file->ratios[OF_BRANCHES];
  if (ways.found)
    text_printf(text, "BRF:%" PRIu64 "\nBRH:%" PRIu64 "\n", ways.found, ways.hit);
}

static void append_lines(Text *text, const CoveredFile *file) {
  FOR_EACH (line, &file->lines)
    if (line->is_counted)
      text_printf(text, "DA:%u,%" PRIu64 "\n", line->number, line->count);
  text_printf(text, "LF:%" PRIu64 "\nLH:%" PRIu64 "\n", file->ratios[OF_LINES].found,
              file->ratios[OF_LINES].hit);
}

static void append_file(Writer writer) {
  gather_functions(&writer);
  fit_functions(&writer);
  text_append(writer.text, "TN:\nSF:");
  text_append_name(writer.text, writer.file->path, "");
  text_append(writer.text, "\n");
  append_functions(&writer);
  append_branches(writer.text, writer.file);
  append_lines(writer.text, writer.file);
  text_append(writer.text, "end_of_record\n");
  vector_finish(&writer.functions);
}

static void append_results(Text *text, const Results *results, bool has_end_lines) {
  report_check_has_lines(results);
  VECTOR(const Record *) records = {0};
  FOR_EACH_IN_POOL (const Record, record, &results->profile.records)
    if (record->path->location->line)
      vector_push(&records, record);
  vector_sort(&records, compare_places);
  Coverage coverage = coverage_build(results);
  Map files = {0};
  FOR_EACH (file, &coverage.files)
    map_put(&files, file->path, file);
  for (size_t first = 0, end = 0; first < records.count; first = end) {
    const char *path = records.items[first]->path->location->file;
    while (end < records.count && records.items[end]->path->location->file == path)
      end++;
    append_file((Writer){text, map_get(&files, path), has_end_lines,
                         layout_find(&results->layout, "calls"), records.items + first,
                         .record_count = end - first});
  }
  map_finish(&files);
  coverage_finish(&coverage);
  vector_finish(&records);
}

static void write_tracefile(Sink *sink, const Report *report, bool has_end_lines) {
  report_check_suitable(report, results_are_of_coverage, "lcov", "coverage");
  FOR_EACH (results, report)
    if (results_are_of_coverage(*results))
      append_results(&sink->text, *results, has_end_lines);
}

void report_write_lcov(Sink *sink, const Report *report) {
  write_tracefile(sink, report, false);
}

void report_write_lcov2(Sink *sink, const Report *report) {
  write_tracefile(sink, report, true);
}
