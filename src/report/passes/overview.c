#include "report/passes/overview.h"

#include "abi/result_format.h"
#include "report/passes/means.h"
#include "report/passes/names.h"
#include "report/passes/tables.h"

#include <math.h>

// Rows leave out the columns that do not apply to them.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// What is done in a nanosecond is done a thousand million times in a second.
const OverviewRule overview_rules[OVERVIEW_COLUMN_COUNT] = {
    {"self_ns", "self ms", "self_ns", .kernel_sources = "device_ns"},
    {"calls", "calls", "calls", .kernel_sources = "operations"},
    {"flops", "flops", "flops"},
    {"bytes", "bytes", "bytes_read bytes_written"},
    {"misses", "misses", "misses"},
    {"memory_bytes", "memory bytes", "memory_bytes"},
    {"allocations", "allocations", "allocations"},
    {"gigaflops_per_second", "GFLOP/s", NULL, OVERVIEW_FLOPS, OVERVIEW_TIME},
    {"gigabytes_per_second", "GB/s", NULL, OVERVIEW_BYTES, OVERVIEW_TIME},
    {"flops_per_memory_byte", "flops/memory byte", NULL, OVERVIEW_FLOPS, OVERVIEW_MEMORY_BYTES},
};

static bool is_by_kernel(const Results *results) {
  return results->request->division == BY_KERNEL;
}

static MetricSet metrics_for(const Results *results, OverviewColumn column) {
  const OverviewRule *rule = &overview_rules[column];
  const char *sources =
      is_by_kernel(results) && rule->kernel_sources ? rule->kernel_sources : rule->sources;
  MetricSet metrics = 0;
  for (unsigned i = 0; sources && i < results->layout.metrics.count; i++)
    metrics |= (MetricSet)string_is_one_of(results->layout.metrics.items[i].key, sources) << i;
  return is_by_kernel(results) && results->layout.kind != RECORDS_BY_SITE ? 0 : metrics;
}

// On the host, only a timer that follows no calls leaves the program's times as they are.
static bool has_true_times(const Results *results) {
  return !results->totals.is_slowed &&
         (is_by_kernel(results) ||
          (results->layout.has_call_sites && !results->request->has_no_inlines));
}

// Calls are best taken from the tool that has the times, since it sees the same code.
static const Results *source_of(const Report *report, OverviewColumn column) {
  const Results *found = NULL;
  FOR_EACH (results, report)
    if (metrics_for(*results, column) && (column != OVERVIEW_TIME || has_true_times(*results)) &&
        (!found || has_true_times(*results)))
      found = *results;
  return found;
}

typedef struct {
  Overview *overview;
  // From functions and their files to the positions of their rows plus 1.
  StringMap positions;
  bool has_joined;
} Joiner;

static OverviewRow *row_for(Joiner *joiner, const Results *results, Names *names,
                            const Location *place) {
  Overview *overview = joiner->overview;
  char *key = string_format("%s\n%s", place->function, place->file);
  if (!string_map_get(&joiner->positions, key)) {
    OverviewRow row = {string_map_intern(&overview->strings, place->function),
                       string_map_intern(&overview->strings, names_function(names, place)),
                       string_map_intern(&overview->strings, place->file), results->tool};
    FOR_EACH_IN_ARRAY (value, row.values)
      *value = NAN;
    vector_push(&overview->rows, row);
    string_map_put(&joiner->positions, key, map_number(overview->rows.count));
  }
  size_t position = (uintptr_t)string_map_get(&joiner->positions, key) - 1;
  joiner->has_joined |= !string_equals(overview->rows.items[position].first_tool, results->tool);
  free(key);
  return &overview->rows.items[position];
}

static void join_column(Joiner *joiner, const Results *results, OverviewColumn column) {
  MetricSet metrics = metrics_for(results, column);
  uint64_t runs = means_summed_runs(results);
  Names names = names_of(results, &joiner->overview->strings);
  // A row learns of inlined code only from the inclusive columns.
  Table table = table_build(
      results, (TableLayout){"", is_by_kernel(results) ? PART_OWNER : PART_FUNCTION | PART_FILE,
                             .metrics = metrics | layout_inclusive_metrics(&results->layout)});
  FOR_EACH (row, &table.set.rows) {
    uint64_t sum = metrics_sum(metrics, (*row)->values);
    Location place = *(*row)->place;
    if (is_by_kernel(results))
      place.function = (*row)->owner->name;
    if (!sum || string_equals(place.function, OVERHEAD_FUNCTION) ||
        string_equals(place.function, RESULT_HOST))
      continue;
    OverviewRow *joined = row_for(joiner, results, &names, &place);
    joined->values[column] = (double)sum / (double)(runs ? runs : 1);
    joined->is_inlined |= column == OVERVIEW_CALLS && (*row)->has_inlined_code;
  }
  table_finish(&table);
  names_finish(&names);
}

static int compare_rows(const void *left_item, const void *right_item) {
  static const OverviewColumn by_importance[] = {OVERVIEW_TIME,        OVERVIEW_FLOPS,
                                                 OVERVIEW_MISSES,      OVERVIEW_BYTES,
                                                 OVERVIEW_ALLOCATIONS, OVERVIEW_CALLS};
  const OverviewRow *left = left_item, *right = right_item;
  int order = ORDER(right->chosen, left->chosen);
  FOR_EACH_IN_ARRAY (column, by_importance)
    order = order ? order : ORDER(fmax(right->values[*column], 0), fmax(left->values[*column], 0));
  return order ? order : strcmp(left->function, right->function);
}

// A rate from a few samples would be mostly noise.
static void divide(Overview *overview, OverviewColumn column, const Results *timer) {
  enum { FEWEST_SAMPLES = 10 };
  const OverviewRule *rule = &overview_rules[column];
  overview->has_column[column] =
      overview->has_column[rule->dividend] && overview->has_column[rule->divisor];
  double least =
      rule->divisor == OVERVIEW_TIME && timer && timer->totals.samples
          ? FEWEST_SAMPLES * (double)timer->wholes[SELF_COLUMN] / results_even_samples(timer)
          : 0;
  FOR_EACH (row, &overview->rows)
    if (row->values[rule->divisor] >= least)
      row->values[column] = row->values[rule->dividend] / row->values[rule->divisor];
}

// Nearly every function that takes time also touches memory.
static bool seems_unrelated(const Overview *overview) {
  double joined = 0, all = 0;
  FOR_EACH (row, &overview->rows)
    if (row->values[OVERVIEW_CALLS] > 0 && row->values[OVERVIEW_TIME] > 0 && *row->file) {
      all += row->values[OVERVIEW_TIME];
      joined += row->values[OVERVIEW_BYTES] > 0 || row->values[OVERVIEW_MISSES] > 0 ||
                        row->values[OVERVIEW_FLOPS] > 0
                    ? row->values[OVERVIEW_TIME]
                    : 0;
    }
  return (overview->has_column[OVERVIEW_BYTES] || overview->has_column[OVERVIEW_MISSES]) &&
         joined < all / 2;
}

static bool share_a_process(const Results *left, const Results *right) {
  FOR_EACH (process, &left->owners.processes)
    if ((*process)->identity &&
        map_get(&right->owners.by_identity, map_number((*process)->identity)))
      return true;
  return false;
}

static bool are_of_separate_runs(const Report *report) {
  FOR_EACH (results, report)
    if (results != report->items && !share_a_process(*results, report->items[0]))
      return true;
  return false;
}

static void add_notes(Overview *overview, const Report *report) {
  if (are_of_separate_runs(report))
    strings_add(
        &overview->notes,
        "The columns are from separate runs, and fit together only if those had the same input");
  if (seems_unrelated(overview))
    strings_add(&overview->notes, "Most of the time is in functions that have no counts. Are these "
                                  "results of one program, built with -g?");
  bool has_inlined = false;
  FOR_EACH (row, &overview->rows)
    has_inlined |= row->is_inlined;
  if (has_inlined)
    strings_add(&overview->notes, INLINED_CALLS_NOTE);
  FOR_EACH (results, report) {
    const char *tool = (*results)->tool;
    if (report->request->has_no_inlines && metrics_for(*results, OVERVIEW_TIME))
      vector_push(
          &overview->notes,
          string_format(
              "The times of %s are not used, since --no-inlines does not move counts with them",
              tool));
    else if ((*results)->totals.is_slowed && metrics_for(*results, OVERVIEW_TIME))
      vector_push(&overview->notes,
                  string_format(
                      "The times of %s from a run that a heavy tool slowed are not used%s", tool,
                      overview->has_column[OVERVIEW_TIME] ? "" : "; add a run without that tool"));
    else if (metrics_for(*results, OVERVIEW_TIME) && !has_true_times(*results))
      vector_push(
          &overview->notes,
          string_format("The times of %s are not used, since it slows what it measures%s", tool,
                        overview->has_column[OVERVIEW_TIME] ? "" : "; add a run under time"));
    if (!means_summed_runs(*results))
      vector_push(
          &overview->notes,
          string_format("The results of %s are taken for one run, since they do not tell", tool));
  }
}

Overview overview_build(const Report *report) {
  Overview overview = {0};
  Joiner joiner = {&overview};
  for (OverviewColumn column = 0;
       report->count > 1 && !report->base && column < OVERVIEW_COLUMN_COUNT; column++) {
    const Results *source = source_of(report, column);
    overview.has_column[column] = source;
    if (source)
      join_column(&joiner, source, column);
    else if (!overview_rules[column].sources)
      divide(&overview, column, source_of(report, OVERVIEW_TIME));
  }
  FOR_EACH (row, &overview.rows)
    for (OverviewColumn column = 0; report->request->metric && column < OVERVIEW_COLUMN_COUNT;
         column++)
      if (string_equals(report->request->metric, overview_rules[column].key))
        row->chosen = fmax(row->values[column], 0);
  vector_sort(&overview.rows, compare_rows);
  size_t count = joiner.has_joined ? overview.rows.count : 0;
  if (count)
    add_notes(&overview, report);
  overview.rows.count = request_shown_count(report->request, count);
  overview.rest_count = count - overview.rows.count;
  string_map_finish(&joiner.positions);
  return overview;
}

void overview_write(JsonWriter *json, const Overview *overview) {
  if (!overview->rows.count)
    return;
  json_open(json, "overview", '[');
  FOR_EACH (row, &overview->rows) {
    json_open(json, NULL, '{');
    json_write_string(json, "function", row->function);
    json_write_string(json, "short_name", row->name);
    json_write_string(json, "file", row->file);
    if (row->is_inlined)
      json_write_boolean(json, RESULT_INLINED_KEY, true);
    for (OverviewColumn column = 0; column < OVERVIEW_COLUMN_COUNT; column++)
      if (!isnan(row->values[column]) && overview_rules[column].sources)
        json_write_count(json, overview_rules[column].key, (uint64_t)round(row->values[column]));
      else if (!isnan(row->values[column]))
        json_write_real(json, overview_rules[column].key, row->values[column]);
    json_close(json, '}');
  }
  json_close(json, ']');
  json_open(json, "overview_notes", '[');
  FOR_EACH (note, &overview->notes)
    json_write_string(json, NULL, *note);
  json_close(json, ']');
}

void overview_finish(Overview *overview) {
  vector_finish(&overview->rows);
  strings_finish(&overview->notes);
  string_map_finish(&overview->strings);
}
