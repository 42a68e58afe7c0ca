#include "cli/recipe_options.h"

#include "rewrite.h"
#include "support/diagnostic.h"
#include "support/output.h"

#include <unistd.h>

static int run(const Arguments *arguments) {
  Recipe recipe = recipe_from_arguments(arguments);
  const char *output = arguments_value(arguments, "output");
  Rewrite rewrite = {
      .recipe = &recipe,
      .input = arguments->operands.items[0],
      .output = output,
      .as_text = arguments_value(arguments, "text") || (output && string_ends_with(output, ".ll")),
      .is_dry_run = arguments_value(arguments, "dry-run"),
      .skips_verifier = arguments_value(arguments, "no-verify"),
      .prints_stats = arguments_value(arguments, "stats"),
      .prints_times = arguments_value(arguments, "time"),
      .sites_path = arguments_value(arguments, "sites"),
      .is_last = true,
      .clean_up = CLEAN_UP_LIGHT,
      .chosen_stage = stage_named(arguments_value(arguments, "stage")),
  };
  if (!rewrite.as_text && !rewrite.is_dry_run && output_is_stdout(output) && isatty(STDOUT_FILENO))
    fatal_usage("bitcode is not written to a terminal\nName a file with -o, or add -S for text.");
  if (arguments_value(arguments, "strict"))
    diagnostics_make_strict();
  recipe_read(&recipe);
  rewrite_module(&rewrite);
  output_commit();
  recipe_finish(&recipe);
  return STATUS_DONE;
}

static const CommandOption command_options[] = {
    RECIPE_OPTIONS('c'),
    {"config-list", 0, "FILE", "read configs' paths from FILE, one a line", NULL},
    OUTPUT_OPTION,
    {"text", 'S', NULL, "write text IR, as for an output that ends in .ll", NULL},
    {"stats", 0, NULL, "count sites per hook, and what is passed over", NULL},
    {"stage", 0, "STAGE", "with mid, first put the locals of unoptimised IR in registers",
     STAGE_NAMES},
    {"time", 0, NULL, "show how long each stage takes", NULL},
    {"sites", 0, "FILE", "list every site in FILE, as JSON", NULL},
    {"dry-run", 0, NULL, "write no module; with --stats, list the functions", NULL},
    {"strict", 0, NULL, "treat warnings as errors", NULL},
    {"no-verify", 0, NULL, "do not verify the output", NULL},
    {0},
};

const Command rewrite_command = {.name = "rewrite",
                                 .operands = "INPUT",
                                 .summary = "Instrument a .bc or .ll file, or - for stdin",
                                 .options = command_options,
                                 .least_operands = 1,
                                 .most_operands = 1,
                                 .run = run};
