#include "cli/command.h"

#include "config/config.h"
#include "support/diagnostic.h"
#include "support/output.h"

static void append_prototypes(Text *text, const Config *config) {
  Signatures signatures = config_signatures(config);
  FOR_EACH (signature, &signatures) {
    signature_append(text, signature, config_prefix(config));
    text_append(text, ";\n");
  }
  vector_finish(&signatures);
}

static int run(const Arguments *arguments) {
  if (arguments_value(arguments, "strict"))
    diagnostics_make_strict();
  FOR_EACH (path, &arguments->operands) {
    Config *config = config_read(*path);
    if (!config)
      continue;
    Text text = {0};
    if (arguments->operands.count > 1) {
      text_append(&text, "// ");
      text_append_json(&text, *path);
      text_append(&text, "\n");
    }
    append_prototypes(&text, config);
    output_write(NULL, &text);
    text_finish(&text);
    config_free(config);
  }
  return diagnostics_error_count() ? STATUS_FAILED : STATUS_DONE;
}

static const CommandOption command_options[] = {
    {"strict", 0, NULL, "treat warnings as errors", NULL},
    {0},
};

const Command check_config_command = {
    .name = "check-config",
    .operands = "CONFIG...",
    .summary = "Report every problem in configs, and list the prototypes they ask for",
    .options = command_options,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run};
