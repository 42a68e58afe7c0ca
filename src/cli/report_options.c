#include "cli/report_options.h"

#include "report/read/patch.h"
#include "report/run_folder.h"
#include "support/file.h"

#include <errno.h>
#include <math.h>

static size_t read_top(const Arguments *arguments, const char *format) {
  enum { USUAL_ROWS = 20, USUAL_BRANCHES = 60 };
  const char *given = arguments_value(arguments, "top");
  if (given && !string_is_number(given))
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
  strings_finish(&request->tools);
  strings_finish(&request->moves);
  strings_finish(&request->embedded);
}

static Request read_request(const Arguments *arguments, const char *format) {
  Request request = {.tools = arguments_values(arguments, "tool"),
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
  if (arguments_value(arguments, "fail-on-growth") && !arguments_value(arguments, "diff"))
    fatal_usage("--fail-on-growth needs something to compare with\nAdd --diff BASE.");
  if (arguments_value(arguments, "patch") && arguments_value(arguments, "diff"))
    fatal_usage(
        "--patch has the lines of the new source, and --diff those of the old\nGive one of them.");
}

// Negative if it is not given.
static double read_percent(const Arguments *arguments, const char *option, double most) {
  const char *given = arguments_value(arguments, option);
  char *end = NULL;
  double percent = given ? strtod(given, &end) : -1;
  if (given &&
      (end == given || (*end && !string_equals(end, "%")) || !(percent >= 0 && percent <= most)))
    fatal_usage("--%s: '%s' is not a percentage\nGive a number from 0%s.", option, given,
                isinf(most) ? " up" : " to 100");
  return percent;
}

void report_order_read(ReportOrder *order, const Arguments *arguments) {
  const char *format = arguments_value(arguments, "format"),
             *patch_path = arguments_value(arguments, "patch");
  format = format ? format : "text";
  refuse_idle_options(arguments, format);
  *order = (ReportOrder){format,
                         arguments_value(arguments, "output"),
                         read_request(arguments, format),
                         .bases = arguments_values(arguments, "diff"),
                         read_percent(arguments, "fail-under", 100),
                         read_percent(arguments, "fail-on-growth", INFINITY),
                         .fails_on_findings = arguments_value(arguments, "fail-on-findings")};
  order->request.has_fixed_metric = order->request.metric || order->most_growth >= 0;
  if (patch_path) {
    order->patch = patch_read(patch_path);
    order->request.patch = &order->patch;
  }
}

void report_order_find_bases(ReportOrder *order, const char *folder) {
  FOR_EACH (base, &order->bases) {
    if (file_exists(*base) || string_equals(*base, "-"))
      continue;
    if (!string_equals(*base, "previous"))
      fatal("%s: cannot read: %s\nCheck the path.", *base, strerror(errno));
    free(*base);
    order->previous = (size_t)(base - order->bases.items) + 1;
    *base = folder ? run_folder_before(folder) : run_folder_latest();
    if (!*base)
      fatal("--diff previous: " RUNS_FOLDER " has no earlier run\n"
            "Make one with 'instrumentor run', or name the base.");
  }
}

void report_order_finish(ReportOrder *order) {
  request_finish(&order->request);
  patch_finish(&order->patch);
  strings_finish(&order->bases);
}
