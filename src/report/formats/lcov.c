// The tracefile that genhtml and coverage services read. lcov 1 takes the end line of a function
// for its name, and lcov 2 warns without one, so there is a format for each.
#include "report/formats/formats.h"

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
  const Profile *profile;
  bool has_end_lines;
  // The metrics of a line's runs, and of a function's calls or else -1.
  int runs, calls;
  // Of one file, in order.
  const Record *const *records;
  size_t record_count;
  Profile lines;
  VECTOR(Function) functions;
} Writer;

static int compare_places(const void *left_item, const void *right_item) {
  const Location *left = (*(Record *const *)left_item)->path->location,
                 *right = (*(Record *const *)right_item)->path->location;
  int orders[] = {strcmp(left->file, right->file), ORDER(left->line, right->line),
                  strcmp(left->function, right->function)};
  return first_order(orders, COUNT_OF(orders));
}

// Several functions can share a line, as the instances of a template do.
static void gather(Writer *writer) {
  Map positions = {0};
  for (size_t i = 0; i < writer->record_count; i++) {
    const Record *record = writer->records[i];
    const Location *place = record->path->location;
    Location line = location_reduce(place, PART_LINE);
    profile_add(&writer->lines, profile_path(&writer->lines, NULL, &line), NULL, writer->profile,
                record);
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

static const Record *line_at(const Writer *writer, size_t position) {
  return pool_at(&writer->lines.records, position);
}

static unsigned number_of(const Record *line) {
  return line->path->location->line;
}

// The first line from this one on that has run, or UINT_MAX.
static unsigned next_run_line(const Writer *writer, unsigned first) {
  size_t low = 0, count = writer->lines.records.count;
  for (size_t high = count; low < high;) {
    size_t middle = (low + high) / 2;
    if (number_of(line_at(writer, middle)) < first)
      low = middle + 1;
    else
      high = middle;
  }
  while (low < count && !line_at(writer, low)->values[writer->runs])
    low++;
  return low < count ? number_of(line_at(writer, low)) : UINT32_MAX;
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
static void append_ways(Text *text, unsigned line, const Ways *ways) {
  for (size_t first = 0, end = 0; first < ways->count; first = end) {
    bool was_reached = false;
    for (; end < ways->count && ways->items[end].branch == ways->items[first].branch; end++)
      was_reached |= ways->items[end].count != 0;
    for (const ResultWay *way = ways->items + first; way != ways->items + end; way++) {
      text_printf(text, "BRDA:%u,%" PRIu64 ",%" PRIu64 ",", line, way->branch, way->successor);
      text_printf(text, was_reached ? "%" PRIu64 "\n" : "-\n", way->count);
    }
  }
}

static void append_branches(const Writer *writer) {
  size_t found = 0, hit = 0;
  FOR_EACH_IN_POOL (const Record, line, &writer->lines.records) {
    Ways ways = profile_ways_of(&writer->lines, line);
    append_ways(writer->text, number_of(line), &ways);
    found += ways.count;
    FOR_EACH (way, &ways)
      hit += way->count != 0;
  }
  if (found)
    text_printf(writer->text, "BRF:%zu\nBRH:%zu\n", found, hit);
}

static void append_lines(const Writer *writer) {
  size_t found = 0, hit = 0;
  FOR_EACH_IN_POOL (const Record, line, &writer->lines.records)
    if (line->present >> writer->runs & 1) {
      text_printf(writer->text, "DA:%u,%" PRIu64 "\n", number_of(line), line->values[writer->runs]);
      found++;
      hit += line->values[writer->runs] != 0;
    }
  text_printf(writer->text, "LF:%zu\nLH:%zu\n", found, hit);
}

static void append_file(Writer writer) {
  gather(&writer);
  fit_functions(&writer);
  text_append(writer.text, "TN:\nSF:");
  text_append_name(writer.text, writer.records[0]->path->location->file, "");
  text_append(writer.text, "\n");
  append_functions(&writer);
  append_branches(&writer);
  append_lines(&writer);
  text_append(writer.text, "end_of_record\n");
  profile_finish(&writer.lines);
  vector_finish(&writer.functions);
}

static void append_results(Text *text, const Results *results, bool has_end_lines) {
  const Layout *layout = &results->layout;
  VECTOR(const Record *) records = {0};
  FOR_EACH_IN_POOL (const Record, record, &results->profile.records)
    if (number_of(record))
      vector_push(&records, record);
  if (!records.count)
    fatal("the results have no source lines\nCompile the program with -g.");
  vector_sort(&records, compare_places);
  for (size_t first = 0, end = 0; first < records.count; first = end) {
    while (end < records.count &&
           records.items[end]->path->location->file == records.items[first]->path->location->file)
      end++;
    append_file((Writer){text, &results->profile, has_end_lines, layout_line_metric(layout),
                         layout_find(layout, "calls"), records.items + first, end - first,
                         .lines = profile_create(layout, layout->metrics.count)});
  }
  vector_finish(&records);
}

static bool has_coverage(const Results *results) {
  return layout_line_metric(&results->layout) >= 0;
}

static void write_tracefile(Sink *sink, const Report *report, bool has_end_lines) {
  report_check_suitable(report, has_coverage, "lcov", "coverage");
  FOR_EACH (results, report)
    if (has_coverage(*results))
      append_results(&sink->text, *results, has_end_lines);
}

void report_write_lcov(Sink *sink, const Report *report) {
  write_tracefile(sink, report, false);
}

void report_write_lcov2(Sink *sink, const Report *report) {
  write_tracefile(sink, report, true);
}
