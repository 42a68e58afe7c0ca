#include "cli/command.h"

#include "report/formats.h"
#include "report/inputs.h"
#include "support/output.h"

#define FORMAT_ROW(name) {#name, report_append_##name},
#define FORMAT_WORD(name) " " #name

// The first is the default.
static const struct {
  const char *name;
  void (*append)(Text *text, const Report *report);
} formats[] = {REPORT_FORMATS(FORMAT_ROW)};

static int run(const Arguments *arguments) {
  const char *name = arguments_value(arguments, "format");
  Strings here = strings_split(".", " ");
  Report report = report_read(
      arguments->operands.count ? &arguments->operands : &here,
      &(Selection){arguments_value(arguments, "tool"), arguments_value(arguments, "by")});
  Text text = {0};
  FOR_EACH_IN_ARRAY (format, formats)
    if (name ? string_equals(format->name, name) : format == formats)
      format->append(&text, &report);
  output_write(arguments_value(arguments, "output"), &text);
  text_finish(&text);
  report_finish(&report);
  strings_finish(&here);
  return STATUS_DONE;
}

static const CommandOption command_options[] = {
    {"format", 0, "FORMAT", "what to write", &REPORT_FORMATS(FORMAT_WORD)[1]},
    {"tool", 0, "NAME", "report on this tool only", NULL},
    {"by", 0, "WHAT", "keep these apart in every table", "kernel"},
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
