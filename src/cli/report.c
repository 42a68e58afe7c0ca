#include "cli/command.h"

#include "report/formats/formats.h"
#include "report/passes/coverage.h"
#include "report/passes/coverage_summary.h"
#include "report/passes/diff.h"
#include "report/progress.h"
#include "report/read/inputs.h"
#include "report/read/patch.h"
#include "support/file.h"

#include <errno.h>
#include <inttypes.h>

#define FORMAT_ROW(name) {#name, report_write_##name},
#define FORMAT_WORD(name) " " #name

static const struct {
  const char *name;
  void (*write)(Sink *sink, const Report *report);
} formats[] = {REPORT_FORMATS(FORMAT_ROW)};

static size_t read_top(const Arguments *arguments, const char *format) {
  enum { USUAL_ROWS = 20, USUAL_BRANCHES = 60 };
  const char *given = arguments_value(arguments, "top");
  if (given && (!*given || given[strspn(given, "0123456789")]))
    fatal_usage("--top: '%s' is not a number of rows\nGive a whole number, or 0 for all.", given);
  if (given || !string_equals(format, "text"))
    return given ? strtoull(given, NULL, 10) : 0;
  return arguments_value(arguments, "tree") ? USUAL_BRANCHES : USUAL_ROWS;
}

static Regexes read_regexes(const Arguments *arguments, const char *option) {
  Regexes regexes = {0};
  Strings patterns = arguments_values(arguments, option);
  FOR_EACH (pattern, &patterns) {
    Text problem = {0};
    size_t offset;
    vector_push(&regexes, regex_compile(*pattern, option, &problem, &offset));
    if (!*vector_last(&regexes))
      fatal_usage("--%s: '%s' is not a regular expression: %s, at character %zu", option, *pattern,
                  problem.data, offset + 1);
  }
  strings_finish(&patterns);
  return regexes;
}

static void request_finish(Request *request) {
  Regexes *lists[] = {&request->focuses, &request->included, &request->excluded};
  FOR_EACH_IN_ARRAY (list, lists) {
    FOR_EACH (regex, *list)
      regex_free(*regex);
    vector_finish(*list);
  }
  strings_finish(&request->moves);
  strings_finish(&request->embedded);
}

static Request read_request(const Arguments *arguments, const char *format) {
  Request request = {.tool = arguments_value(arguments, "tool"),
                     .top = read_top(arguments, format),
                     .shows_tree = arguments_value(arguments, "tree"),
                     .shows_callers = arguments_value(arguments, "callers"),
                     .has_no_inlines = arguments_value(arguments, "no-inlines"),
                     .metric = arguments_value(arguments, "metric"),
                     .focuses = read_regexes(arguments, "focus"),
                     .included = read_regexes(arguments, "include"),
                     .excluded = read_regexes(arguments, "exclude"),
                     .has_all_files = arguments_value(arguments, "all-files"),
                     .has_full_names = arguments_value(arguments, "full-names"),
                     .moves = arguments_values(arguments, "source-map"),
                     .embedded = arguments_values(arguments, "embed")};
  const char *by = arguments_value(arguments, "by");
  while (by && !string_equals(by, division_name(request.division)))
    request.division++;
  FOR_EACH (move, &request.moves)
    if (!strchr(*move, '='))
      fatal_usage(
          "--source-map: '%s' has no =\nWrite the old folder and the new one: /build/src=$HOME/src",
          *move);
  FOR_EACH (path, &request.embedded)
    if (!file_exists(*path))
      fatal("%s: cannot embed: %s", *path, strerror(ENOENT));
  return request;
}

static void refuse_idle_options(const Arguments *arguments, const char *format) {
  static const struct {
    const char *option, *formats;
  } uses[] = {{"diff", "text json html csv folded"},
              {"by", "text json html csv folded pprof"},
              {"metric", "text json html csv folded pprof"},
              {"focus", "text json html csv folded pprof lcov lcov2 cobertura"},
              {"exclude", "text json html csv folded pprof lcov lcov2 cobertura"},
              {"top", "text json html csv"},
              {"tree", "text"},
              {"embed", "html"}};
  FOR_EACH_IN_ARRAY (use, uses)
    if (arguments_value(arguments, use->option) && !string_is_one_of(format, use->formats))
      fatal_usage("--%s means nothing to the %s format\nIt is for: %s", use->option, format,
                  use->formats);
  if (arguments_value(arguments, "callers") && !arguments_value(arguments, "tree"))
    fatal_usage("--callers turns the tree round\nAdd --tree.");
  if (arguments_value(arguments, "patch") && arguments_value(arguments, "diff"))
    fatal_usage(
        "--patch has the lines of the new source, and --diff those of the old\nGive one of them.");
}

// Some tools of a report may lack the metric.
static void check_metric(const Report *report, const char *key) {
  Text known = {0};
  bool is_found = false;
  FOR_EACH (results, report) {
    is_found |= layout_find(&(*results)->layout, key) >= 0;
    FOR_EACH (metric, &(*results)->layout.metrics)
      text_printf(&known, " %s", metric->key);
  }
  if (!is_found)
    fatal("--metric: no result has the column '%s'\nTheir columns are:%s", key,
          text_string(&known));
  text_finish(&known);
  FOR_EACH (results, report)
    if (layout_find(&(*results)->layout, key) < 0)
      diagnose(SEVERITY_WARNING, "the results of %s have no column '%s', and keep their own order",
               (*results)->tool, key);
    else if ((*results)->layout.order)
      diagnose(SEVERITY_WARNING,
               "'%s' is not a sum, so it orders the tables but gives no shares or trees", key);
}

static void check_focus(const Report *report) {
  FOR_EACH (results, report)
    if (!(*results)->profile.records.count)
      diagnose(SEVERITY_WARNING, "--focus: no function in the results of %s matches",
               (*results)->tool);
}

// Negative if it is not given.
static double read_least_percent(const Arguments *arguments) {
  const char *given = arguments_value(arguments, "fail-under");
  char *end = NULL;
  double percent = given ? strtod(given, &end) : -1;
  if (given &&
      (end == given || (*end && !string_equals(end, "%")) || !(percent >= 0 && percent <= 100)))
    fatal_usage("--fail-under: '%s' is not a percentage\nGive a number from 0 to 100.", given);
  return percent;
}

static void check_is_of_coverage(const Report *report, const Arguments *arguments) {
  static const char *const options[] = {"patch", "fail-under"};
  bool has_coverage = false;
  FOR_EACH (results, report)
    has_coverage |= results_are_of_coverage(*results);
  FOR_EACH_IN_ARRAY (option, options)
    if (arguments_value(arguments, *option) && !has_coverage)
      fatal("--%s is for results of coverage, and these are of %s\nBuild with --tool coverage.",
            *option, report->items[0]->tool);
}

// A patch may have nothing to cover. A program that has no lines must not pass for a covered one.
static bool has_enough_coverage(const Results *results, double least) {
  Coverage coverage = coverage_build(results);
  Ratio lines = coverage.ratios[OF_LINES];
  coverage_finish(&coverage);
  Strings doubts = {0};
  coverage_add_doubts(&doubts, results);
  // The slack is for a percentage such as 70.1, which a double only comes near.
  bool is_enough = results->sources.count &&
                   100 * (double)lines.hit >= least * (double)lines.found * (1 - 1e-12),
       has_passed = is_enough && !doubts.count;
  if (!is_enough)
    diagnose(SEVERITY_ERROR, "%s: %" PRIu64 " of %" PRIu64 " lines ran, which is under %g%%",
             results->tool, lines.hit, lines.found, least);
  else if (doubts.count)
    diagnose(SEVERITY_ERROR, "%s: the share of lines cannot be trusted\n%s", results->tool,
             doubts.items[0]);
  strings_finish(&doubts);
  return has_passed;
}

// The text has these among its own lines.
static void warn_of_cautions(const Report *report, const char *format) {
  FOR_EACH (results, report) {
    Strings cautions = {0};
    if (results_are_of_coverage(*results) && !string_equals(format, "text"))
      coverage_add_cautions(&cautions, *results);
    FOR_EACH (caution, &cautions)
      diagnose(SEVERITY_WARNING, "%s", *caution);
    strings_finish(&cautions);
  }
}

// The base may lie in the current folder too, and is then no part of the new results.
static int run(const Arguments *arguments) {
  const char *format = arguments_value(arguments, "format");
  format = format ? format : formats[0].name;
  refuse_idle_options(arguments, format);
  Request request = read_request(arguments, format);
  double least_percent = read_least_percent(arguments);
  const char *patch_path = arguments_value(arguments, "patch");
  Patch patch = patch_path ? patch_read(patch_path) : (Patch){0};
  request.patch = patch_path ? &patch : NULL;
  Strings here = strings_split(".", " "), base_paths = arguments_values(arguments, "diff");
  Report base = base_paths.count ? report_read(&base_paths, &(Strings){0}, &request) : (Report){0};
  Report report = arguments->operands.count
                      ? report_read(&arguments->operands, &base_paths, &request)
                      : report_read(&here, &base_paths, &request);
  check_is_of_coverage(&report, arguments);
  if (request.metric)
    check_metric(&report, request.metric);
  if (request.focuses.count)
    check_focus(&report);
  if (base.count)
    diff_pair_sections(&report, &base);
  Sink sink = sink_open(arguments_value(arguments, "output"));
  FOR_EACH_IN_ARRAY (each, formats)
    if (string_equals(each->name, format))
      each->write(&sink, &report);
  progress_hide();
  sink_close(&sink);
  warn_of_cautions(&report, format);
  bool has_passed = true;
  FOR_EACH (results, &report)
    if (least_percent >= 0 && results_are_of_coverage(*results))
      has_passed &= has_enough_coverage(*results, least_percent);
  patch_finish(&patch);
  report_finish(&report);
  report_finish(&base);
  strings_finish(&here);
  strings_finish(&base_paths);
  request_finish(&request);
  return has_passed ? STATUS_DONE : STATUS_CHECK_FAILED;
}

static const CommandOption command_options[] = {
    {"format", 0, "FORMAT", "what to write", &REPORT_FORMATS(FORMAT_WORD)[1]},
    {"tool", 0, "NAME", "report on this tool only", NULL},
    {"by", 0, "WHAT", "keep these apart in every table", DIVISION_NAMES},
    {"diff", 0, "BASE", "show what has changed since this result or folder", NULL},
    {"top", 0, "N", "show the N heaviest rows of each table; 0 for all", NULL},
    {"tree", 0, NULL, "show the call paths instead of the tables", NULL},
    {"callers", 0, NULL, "with --tree: go from each function up to its callers", NULL},
    {"metric", 0, "COLUMN", "order and weigh by this column, named by its JSON key", NULL},
    {"focus", 0, "REGEX", "keep only the paths through a function that matches", NULL},
    {"no-inlines", 0, NULL, "count inlined code as the function that holds it", NULL},
    {"include", 0, "REGEX", "take files that match for own code", NULL},
    {"exclude", 0, "REGEX", "take files that match for foreign code", NULL},
    {"all-files", 0, NULL, "take all code for own, libraries too", NULL},
    {"patch", 0, "FILE", "count only the lines that this unified diff adds or changes", NULL},
    {"fail-under", 0, "PERCENT", "exit with 3 if fewer of the lines ran", NULL},
    {"full-names", 0, NULL, "show names and paths whole", NULL},
    {"source-map", 0, "OLD=NEW", "files that were under OLD are now under NEW", NULL},
    {"embed", 0, "PATH", "let the page hold this file or folder, source or not", NULL},
    OUTPUT_OPTION,
    {0},
};

const Command report_command = {.name = "report",
                                .operands = "[RESULT, FOLDER or BINARY]...",
                                .summary =
                                    "Merge results into a report; by default, those in this folder",
                                .options = command_options,
                                .most_operands = SIZE_MAX,
                                .run = run};
