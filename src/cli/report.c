#include "cli/report.h"

#include "cli/report_checks.h"
#include "report/passes/coverage_summary.h"
#include "report/passes/diff.h"
#include "report/passes/means.h"
#include "report/progress.h"
#include "report/read/input_list.h"
#include "report/read/inputs.h"
#include "report/read/listings.h"

#define FORMAT_ROW(name) {#name, report_write_##name},

static const struct {
  const char *name;
  void (*write)(Sink *sink, const Report *report);
} formats[] = {REPORT_FORMATS(FORMAT_ROW)};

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

static void write_report(const Report *report, const ReportOrder *order) {
  Sink sink = sink_open(order->output);
  FOR_EACH_IN_ARRAY (each, formats)
    if (string_equals(each->name, order->format))
      each->write(&sink, report);
  progress_hide();
  sink_close(&sink);
  warn_of_cautions(report, order->format);
}

// A run keeps the names of every tool's code, whichever tools its report is of.
static void keep_all_symbols(const Strings *paths, const Request *request) {
  Report whole =
      report_read(paths, &(Strings){0}, &(Request){.symbols_path = request->symbols_path});
  report_finish(&whole);
}

// `previous` may not be the base that the user has meant.
static void warn_of_other_base(const Report *report, const Report *base) {
  bool has_failed = false;
  FOR_EACH (results, base)
    has_failed |= (*results)->has_failed;
  if (has_failed)
    diagnose(SEVERITY_WARNING, "the base, %s, is of a run that has failed", base->name);
  if (report->command && base->command && !string_equals(report->command, base->command))
    diagnose(SEVERITY_WARNING, "the base, %s, is of another command: %s", base->name,
             base->command);
}

static size_t count_shared_tools(const char *folder, const Report *report) {
  size_t count = 0;
  FOR_EACH (results, report)
    count += run_has_results_of(folder, (*results)->tool);
  return count;
}

// `previous` is the latest of the earlier runs that have most of the report's tools.
static Strings choose_bases(const ReportOrder *order, const Report *report) {
  Strings bases = {0};
  strings_add_all(&bases, &order->bases);
  char **best = order->previous ? &bases.items[order->previous - 1] : NULL,
       *folder = best ? string_copy(*best) : NULL;
  for (size_t most = 0; folder && most < report->count;) {
    size_t count = count_shared_tools(folder, report);
    char *earlier = run_folder_before(folder);
    if (count > most) {
      most = count;
      free(*best);
      *best = string_copy(folder);
    }
    free(folder);
    folder = earlier;
  }
  free(folder);
  return bases;
}

// The base may lie in the same folder, and is then no part of the new results.
int report_make(const ReportOrder *order, const Strings *paths, const Strings *warnings) {
  Report report = report_read(paths, &order->bases, &order->request), base = {0};
  report.warnings = warnings;
  if (order->request.symbols_path && report.lacks_tool)
    keep_all_symbols(paths, &order->request);
  report_check_options(&report, order);
  Request of_base = order->request;
  of_base.symbols_path = NULL;
  Strings bases = choose_bases(order, &report);
  if (bases.count) {
    base = report_read(&bases, &(Strings){0}, &of_base);
    warn_of_other_base(&report, &base);
    diff_pair_sections(&report, &base);
  }
  FOR_EACH (results, &report)
    if (report.has_repeats && !(*results)->base)
      means_apply(*results, NULL);
  write_report(&report, order);
  bool has_passed = report_passes_gates(&report, order);
  if (report.damaged.count || base.damaged.count)
    diagnostics_exit_on_errors();
  report_finish(&report);
  report_finish(&base);
  strings_finish(&bases);
  return has_passed ? STATUS_DONE : STATUS_CHECK_FAILED;
}

static void warn_of_later_run(void) {
  char *latest = run_folder_latest();
  if (latest)
    diagnose(SEVERITY_WARNING,
             "this report is of the results in the current folder, and not of %s\n"
             "Name that, or remove them.",
             latest);
  free(latest);
}

// Binaries only add lines, so by themselves they leave the results to be found as if there were no
// operand.
static Strings choose_paths(const Strings *operands, const Strings *bases) {
  Strings paths = {0};
  bool has_only_binaries = true;
  FOR_EACH (operand, operands)
    has_only_binaries &= file_is_binary(*operand);
  bool has_results_here = has_only_binaries && folder_has_results(".", bases);
  char *latest = has_only_binaries && !has_results_here ? run_folder_latest() : NULL;
  if (has_results_here)
    warn_of_later_run();
  if (latest)
    vector_push(&paths, latest);
  else if (has_results_here || !operands->count)
    strings_add(&paths, ".");
  strings_add_all(&paths, operands);
  return paths;
}

static int run(const Arguments *arguments) {
  Strings warnings = {0};
  diagnostics_keep_warnings(&warnings);
  ReportOrder order;
  report_order_read(&order, arguments);
  Strings paths = choose_paths(&arguments->operands, &order.bases);
  report_order_find_bases(&order, paths.items[0]);
  int status = report_make(&order, &paths, &warnings);
  diagnostics_keep_warnings(NULL);
  report_order_finish(&order);
  strings_finish(&paths);
  strings_finish(&warnings);
  return status;
}

static const CommandOption command_options[] = {
    {"tool", 0, "NAME", "report on this tool only", NULL}, REPORT_OPTIONS, OUTPUT_OPTION, {0}};

const Command report_command = {
    .name = "report",
    .operands = "[RESULT, FOLDER or BINARY]...",
    .summary = "Merge results into a report; by default, those in this folder or of the latest run",
    .options = command_options,
    .most_operands = SIZE_MAX,
    .run = run};
