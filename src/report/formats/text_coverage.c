#include "report/formats/text_coverage.h"

#include "report/formats/grid.h"
#include "report/passes/coverage.h"
#include "report/passes/tables.h"

#include <inttypes.h>

// What a line's rows had in the base.
typedef struct {
  LineKey key;
  bool was_listed, had_run;
} EarlierLine;

typedef struct {
  Text *text;
  const Results *results;
  Names *names;
  size_t width;
  Coverage coverage;
  Pool earlier_lines;
} Writer;

// Counts the item.
static bool has_room(const Writer *writer, size_t *count) {
  ++*count;
  return request_shown_count(writer->results->request, *count) == *count;
}

static void append_rest(const Writer *writer, size_t count, const char *what) {
  grid_append_rest(writer->text, count - request_shown_count(writer->results->request, count),
                   what);
}

static void add_ratio(Grid *grid, Ratio ratio) {
  grid_add(grid, CELL_NUMBER, ratio.found ? "%.1f%%" : "-", ratio_percent(ratio));
  if (ratio.found)
    grid_add(grid, CELL_NUMBER, "%" PRIu64 "/%" PRIu64, ratio.hit, ratio.found);
  else
    grid_add(grid, CELL_NUMBER, "%s", "");
}

static void append_files(const Writer *writer) {
  Grid grid = {0};
  for (RatioKind kind = 0; kind < RATIO_COUNT; kind++) {
    grid_add(&grid, CELL_NUMBER, "%s", ratio_name(kind));
    grid_add(&grid, CELL_NUMBER, "%s", "");
  }
  grid_add(&grid, CELL_NAME, "file");
  grid_end_row(&grid);
  size_t count = 0;
  FOR_EACH (file, &writer->coverage.files)
    if (has_room(writer, &count)) {
      FOR_EACH_IN_ARRAY (ratio, file->ratios)
        add_ratio(&grid, *ratio);
      grid_add(&grid, CELL_NAME, "%s", names_path(writer->names, file->path));
    }
  text_append(writer->text, "\nFiles, the worst first\n");
  grid_append(writer->text, &grid, writer->width);
  append_rest(writer, count, "file");
}

static void append_unrun_functions(const Writer *writer) {
  Grid grid = {0};
  size_t count = 0;
  FOR_EACH (file, &writer->coverage.files)
    FOR_EACH (function, &file->functions)
      if (!function->calls && has_room(writer, &count)) {
        grid_add(&grid, CELL_NAME, function->place->line ? "%s:%u" : "%s",
                 names_path(writer->names, file->path), function->place->line);
        grid_add(&grid, CELL_NAME, "%s", names_function(writer->names, function->place));
        grid_end_row(&grid);
      }
  if (!count)
    return;
  text_append(writer->text, "\nFunctions that never ran\n");
  grid_append(writer->text, &grid, writer->width);
  append_rest(writer, count, "function");
}

typedef bool LineTest(const Writer *writer, const CoveredFile *file, const CoveredLine *line);

static bool never_ran(const Writer *writer, const CoveredFile *file, const CoveredLine *line) {
  (void)writer, (void)file;
  return line->is_counted && !line->count;
}

static bool lacks_way(const Writer *writer, const CoveredFile *file, const CoveredLine *line) {
  Ratio ways = line_branch_ratio(line);
  return !never_ran(writer, file, line) && ways.hit < ways.found;
}

static EarlierLine earlier(const Writer *writer, const CoveredFile *file, const CoveredLine *line) {
  const EarlierLine *found =
      pool_find(&writer->earlier_lines, &(LineKey){file->path, line->number});
  return found ? *found : (EarlierLine){0};
}

static bool is_newly_covered(const Writer *writer, const CoveredFile *file,
                             const CoveredLine *line) {
  return line->count && !earlier(writer, file, line).had_run;
}

static bool is_newly_uncovered(const Writer *writer, const CoveredFile *file,
                               const CoveredLine *line) {
  EarlierLine before = earlier(writer, file, line);
  return never_ran(writer, file, line) && (before.had_run || !before.was_listed);
}

// As "3-7, 12". A range goes on over lines that have no code.
static Strings list_ranges(const Writer *writer, const CoveredFile *file, LineTest *test) {
  Strings ranges = {0};
  for (const CoveredLine *first = file->lines.items, *end = first + file->lines.count; first != end;
       first++) {
    if (!test(writer, file, first))
      continue;
    const CoveredLine *last = first;
    while (last + 1 != end && test(writer, file, last + 1))
      last++;
    vector_push(&ranges,
                string_format(last == first ? "%u" : "%u-%u", first->number, last->number));
    first = last;
  }
  return ranges;
}

static void append_ranges(const Writer *writer, const char *path, const Strings *ranges) {
  Text *text = writer->text;
  size_t start = text->length;
  text_append(text, "  ");
  text_append_name(text, names_path(writer->names, path), "");
  text_append(text, ":");
  FOR_EACH (range, ranges) {
    if (writer->width && text->length - start + strlen(*range) + strlen(" ,") > writer->width) {
      start = text->length + 1;
      text_append(text, "\n   ");
    }
    text_printf(text, " %s%s", *range, range == vector_last(ranges) ? "\n" : ",");
  }
}

static void append_lines(const Writer *writer, const char *title, LineTest *test) {
  size_t count = 0;
  FOR_EACH (file, &writer->coverage.files) {
    Strings ranges = list_ranges(writer, file, test);
    if (ranges.count && !count)
      text_printf(writer->text, "\n%s\n", title);
    if (ranges.count && has_room(writer, &count))
      append_ranges(writer, file->path, &ranges);
    strings_finish(&ranges);
  }
  append_rest(writer, count, "file");
}

static void find_earlier_lines(Writer *writer) {
  const Results *results = writer->results;
  unsigned metric = (unsigned)layout_line_metric(&results->layout);
  Table lines = table_build_planned(
      results, &(TablePlan){.wanted = {"lines", PART_FUNCTION | PART_FILE | PART_LINE,
                                       .metrics = 1U << metric}});
  FOR_EACH (row, &lines.set.rows)
    if ((*row)->base && (*row)->present) {
      EarlierLine *line =
          pool_get(&writer->earlier_lines, &(LineKey){(*row)->place->file, (*row)->place->line});
      line->was_listed = true;
      line->had_run |= (*row)->base->values[metric] != 0;
    }
  table_finish(&lines);
}

void text_append_coverage(Text *text, const Results *results, Names *names, size_t width) {
  Writer writer = {text,
                   results,
                   names,
                   width,
                   coverage_build(results),
                   .earlier_lines = {sizeof(LineKey), .item_size = sizeof(EarlierLine)}};
  if (writer.coverage.files.count)
    append_files(&writer);
  if (results->base) {
    size_t length = text->length;
    find_earlier_lines(&writer);
    append_lines(&writer, "Lines that are newly not covered", is_newly_uncovered);
    append_lines(&writer, "Lines that are newly covered", is_newly_covered);
    text_append(text, text->length == length ? "\nNo line is newly covered, or newly not\n" : "");
  } else {
    append_unrun_functions(&writer);
    append_lines(&writer, "Lines that never ran", never_ran);
    append_lines(&writer, "Lines with a branch that did not go every way", lacks_way);
  }
  pool_finish(&writer.earlier_lines);
  coverage_finish(&writer.coverage);
}
