#include "cli/command.h"

#include "report/formats/formats.h"
#include "report/passes/diff.h"
#include "report/progress.h"
#include "report/read/inputs.h"
#include "support/file.h"

#include <errno.h>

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

static Request read_request(const Arguments *arguments, const char *format) {
  Request request = {.tool = arguments_value(arguments, "tool"),
                     .top = read_top(arguments, format),
                     .shows_tree = arguments_value(arguments, "tree"),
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
              {"by", "text json html csv folded"},
              {"top", "text json html csv"},
              {"tree", "text"},
              {"embed", "html"}};
  FOR_EACH_IN_ARRAY (use, uses)
    if (arguments_value(arguments, use->option) && !string_is_one_of(format, use->formats))
      fatal_usage("--%s means nothing to the %s format\nIt is for: %s", use->option, format,
                  use->formats);
}

// The base may lie in the current folder too, and is then no part of the new results.
static int run(const Arguments *arguments) {
  const char *format = arguments_value(arguments, "format");
  format = format ? format : formats[0].name;
  refuse_idle_options(arguments, format);
  Request request = read_request(arguments, format);
  Strings here = strings_split(".", " "), base_paths = arguments_values(arguments, "diff");
  Report base = base_paths.count ? report_read(&base_paths, &(Strings){0}, &request) : (Report){0};
  Report report = arguments->operands.count
                      ? report_read(&arguments->operands, &(Strings){0}, &request)
                      : report_read(&here, &base_paths, &request);
  if (base.count)
    diff_pair_sections(&report, &base);
  Sink sink = sink_open(arguments_value(arguments, "output"));
  FOR_EACH_IN_ARRAY (each, formats)
    if (string_equals(each->name, format))
      each->write(&sink, &report);
  progress_hide();
  sink_close(&sink);
  report_finish(&report);
  report_finish(&base);
  Strings *lists[] = {&here, &base_paths, &request.moves, &request.embedded};
  FOR_EACH_IN_ARRAY (list, lists)
    strings_finish(*list);
  return STATUS_DONE;
}

static const CommandOption command_options[] = {
    {"format", 0, "FORMAT", "what to write", &REPORT_FORMATS(FORMAT_WORD)[1]},
    {"tool", 0, "NAME", "report on this tool only", NULL},
    {"by", 0, "WHAT", "keep these apart in every table", DIVISION_NAMES},
    {"diff", 0, "BASE", "show what has changed since this result or folder", NULL},
    {"top", 0, "N", "show the N heaviest rows of each table; 0 for all", NULL},
    {"tree", 0, NULL, "show the call paths instead of the tables", NULL},
    {"full-names", 0, NULL, "show names and paths whole", NULL},
    {"source-map", 0, "OLD=NEW", "files that were under OLD are now under NEW", NULL},
    {"embed", 0, "PATH", "let the page hold this file or folder, source or not", NULL},
    OUTPUT_OPTION,
    {0},
};

const Command report_command = {.name = "report",
                                .operands = "[RESULT or FOLDER]...",
                                .summary =
                                    "Merge results into a report; by default, those in this folder",
                                .options = command_options,
                                .most_operands = SIZE_MAX,
                                .run = run};
