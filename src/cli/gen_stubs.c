#include "cli/command.h"

#include "generate/stubs.h"
#include "support/diagnostic.h"
#include "support/output.h"

static StubsKind kind_of(const Arguments *arguments) {
  bool is_empty = arguments_value(arguments, "empty");
  if (!arguments_value(arguments, "header"))
    return is_empty ? STUBS_EMPTY : STUBS_PRINTING;
  if (is_empty)
    fatal_usage("--empty and --header cannot be combined\nRun gen-stubs once for each.");
  return STUBS_HEADER;
}

static int run(const Arguments *arguments) {
  StubsKind kind = kind_of(arguments);
  const char *path = arguments_value(arguments, "config");
  FOR_EACH (given, &arguments->options)
    if (string_equals(given->option->name, "config") && given->value != path)
      fatal_usage("gen-stubs takes one config\nRun it once for each.");
  Config *config = path ? config_read(path) : config_new_default();
  if (!config)
    return STATUS_FAILED;
  Text text = {0};
  stubs_append(&text, config, kind);
  output_write(arguments_value(arguments, "output"), &text);
  text_finish(&text);
  config_free(config);
  return STATUS_DONE;
}

static const CommandOption command_options[] = {
    {"config", 'c', "FILE", "for this config, not the default one", NULL},
    {"empty", 0, NULL, "hooks that print nothing", NULL},
    {"header", 0, NULL, "only the prototypes and helpers", NULL},
    OUTPUT_OPTION,
    {0},
};

const Command gen_stubs_command = {.name = "gen-stubs",
                                   .operands = "",
                                   .summary = "Print a C runtime whose hooks print their arguments",
                                   .options = command_options,
                                   .run = run};
