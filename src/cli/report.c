#include "cli/command.h"

#include "report/formats.h"
#include "support/diagnostic.h"
#include "support/output.h"

static int run(const Arguments *arguments) {
  const char *format = arguments_value(arguments, "format");
  Results results = {0};
  FOR_EACH (path, &arguments->operands)
    results_add_file(&results, *path);
  results_complete(&results);
  Text text = {0};
  report_append(&text, &results, format ? format : "text");
  output_write(arguments_value(arguments, "output"), &text);
  text_finish(&text);
  results_finish(&results);
  return STATUS_DONE;
}

static const CommandOption command_options[] = {
    {"format", 0, "FORMAT", "what to write", REPORT_FORMATS},
    OUTPUT_OPTION,
    {0},
};

const Command report_command = {.name = "report",
                                .operands = "RESULT...",
                                .summary = "Merge the results of a shipped tool into a report",
                                .options = command_options,
                                .least_operands = 1,
                                .most_operands = SIZE_MAX,
                                .run = run};
