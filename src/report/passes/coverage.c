#include "report/passes/coverage.h"

#include "report/passes/group.h"
#include "report/passes/short_name.h"

const char *ratio_name(RatioKind kind) {
  static const char *const names[RATIO_COUNT] = {"lines", "functions", "branches"};
  return names[kind];
}

double ratio_percent(Ratio ratio) {
  const double least = 0.1, most = 99.9;
  if (ratio.hit == ratio.found)
    return 100;
  double percent = 100 * (double)ratio.hit / (double)ratio.found;
  return percent > most ? most : ratio.hit && percent < least ? least : percent;
}

static void ratio_add(Ratio *sum, Ratio added) {
  *sum = (Ratio){sum->found + added.found, sum->hit + added.hit};
}

void ratios_add(Ratio sums[RATIO_COUNT], const Ratio added[RATIO_COUNT]) {
  for (RatioKind kind = 0; kind < RATIO_COUNT; kind++)
    ratio_add(&sums[kind], added[kind]);
}

Ratio branch_ratio(Branch branch) {
  Ratio ratio = {branch.count, 0};
  FOR_EACH (way, &branch)
    ratio.hit += way->count != 0;
  return ratio;
}

Ratio line_branch_ratio(const CoveredLine *line) {
  Ratio ratio = {0};
  FOR_EACH (branch, &line->branches)
    ratio_add(&ratio, branch_ratio(*branch));
  return ratio;
}

static CoveredFile *file_at(Coverage *coverage, Map *positions, const char *path) {
  if (!map_get(positions, path)) {
    vector_push(&coverage->files, (CoveredFile){.path = path});
    map_put(positions, path, map_number(coverage->files.count));
  }
  return &coverage->files.items[(uintptr_t)map_get(positions, path) - 1];
}

static void add_line(CoveredFile *file, const Profile *lines, const Record *record) {
  int metric = layout_line_metric(lines->layout);
  CoveredLine line = {record->path->location->line, record->present >> metric & 1,
                      .count = record->values[metric]};
  Ways ways = profile_ways_of(lines, record);
  FOR_EACH (way, &ways) {
    if (way == ways.items || way->branch != way[-1].branch)
      vector_push(&line.branches, (Branch){way, 0});
    vector_last(&line.branches)->count++;
  }
  ratio_add(&file->ratios[OF_LINES], (Ratio){line.is_counted, line.count != 0});
  ratio_add(&file->ratios[OF_BRANCHES], line_branch_ratio(&line));
  vector_push(&file->lines, line);
}

// Whether the name has parameters, and no template's arguments before them.
static bool may_be_overload(const char *function) {
  const char *bracket = strrchr(function, ')');
  for (int depth = 1; bracket && depth && bracket != function;) {
    bracket--;
    depth += (*bracket == ')') - (*bracket == '(');
  }
  return bracket && !memchr(function, '<', (size_t)(bracket - function));
}

// The instances of a template start on one line, and have one short name. So may two overloads.
static void add_function(CoveredFile *file, StringMap *positions, const Location *place,
                         uint64_t calls) {
  char *name = short_name(place->function),
       *key =
           string_format("%p %u %s", (const void *)place->file, place->line,
                         place->line && !may_be_overload(place->function) ? name : place->function);
  if (!string_map_get(positions, key)) {
    vector_push(&file->functions, (CoveredFunction){.place = place});
    string_map_put(positions, key, map_number(file->functions.count));
  }
  file->functions.items[(uintptr_t)string_map_get(positions, key) - 1].calls += calls;
  free(name);
  free(key);
}

static int compare_lines(const void *left, const void *right) {
  return ORDER(((const CoveredLine *)left)->number, ((const CoveredLine *)right)->number);
}

static int compare_functions(const void *left_item, const void *right_item) {
  const Location *left = ((const CoveredFunction *)left_item)->place,
                 *right = ((const CoveredFunction *)right_item)->place;
  return left->line != right->line ? ORDER(left->line, right->line)
                                   : strcmp(left->function, right->function);
}

static int compare_files(const void *left_item, const void *right_item) {
  const Ratio *left = ((const CoveredFile *)left_item)->ratios,
              *right = ((const CoveredFile *)right_item)->ratios;
  int orders[] = {
      ORDER(ratio_percent(left[OF_LINES]), ratio_percent(right[OF_LINES])),
      ORDER(right[OF_LINES].found - right[OF_LINES].hit, left[OF_LINES].found - left[OF_LINES].hit),
      ORDER(ratio_percent(left[OF_FUNCTIONS]), ratio_percent(right[OF_FUNCTIONS])),
      ORDER(ratio_percent(left[OF_BRANCHES]), ratio_percent(right[OF_BRANCHES])),
      strcmp(((const CoveredFile *)left_item)->path, ((const CoveredFile *)right_item)->path)};
  return first_order(orders, COUNT_OF(orders));
}

Coverage coverage_build(const Results *results) {
  Coverage coverage = {.lines = group_lines(&results->profile, 0)};
  Map files = {0};
  StringMap functions = {0};
  int calls = layout_find(&results->layout, "calls");
  FOR_EACH_IN_POOL (const Record, record, &coverage.lines.records)
    if (record->path->location->line)
      add_line(file_at(&coverage, &files, record->path->location->file), &coverage.lines, record);
  FOR_EACH_IN_POOL (const Record, record, &results->profile.records)
    if (calls >= 0 && record->present >> calls & 1)
      add_function(file_at(&coverage, &files, record->path->location->file), &functions,
                   record->path->location, record->values[calls]);
  FOR_EACH (file, &coverage.files) {
    vector_sort(&file->lines, compare_lines);
    vector_sort(&file->functions, compare_functions);
    FOR_EACH (function, &file->functions)
      ratio_add(&file->ratios[OF_FUNCTIONS], (Ratio){1, function->calls != 0});
    ratios_add(coverage.ratios, file->ratios);
  }
  vector_sort(&coverage.files, compare_files);
  map_finish(&files);
  string_map_finish(&functions);
  return coverage;
}

void coverage_finish(Coverage *coverage) {
  FOR_EACH (file, &coverage->files) {
    FOR_EACH (line, &file->lines)
      vector_finish(&line->branches);
    vector_finish(&file->lines);
    vector_finish(&file->functions);
  }
  vector_finish(&coverage->files);
  profile_finish(&coverage->lines);
}
