#include "cli/command.h"

#include "abi/spelling.h"
#include "generate/config_file.h"
#include "support/diagnostic.h"
#include "support/output.h"

// `name` is as in "pre_load", or "load" for both phases.
static void enable(Config *config, const char *name) {
  Strings candidates = {0};
  bool is_found = false;
  for (HookId id = 0; id < HOOK_COUNT; id++) {
    strings_add(&candidates, hooks[id].name);
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
      if (!hooks[id].sections[phase])
        continue;
      vector_push(&candidates, string_format("%s_%s", phase_name(phase), hooks[id].name));
      if (string_equals(name, hooks[id].name) || string_equals(name, *vector_last(&candidates)))
        config->hooks[id][phase].enabled = is_found = true;
    }
  }
  if (!is_found) {
    Spelling spelling = {.word = name};
    FOR_EACH (candidate, &candidates)
      spelling_offer(&spelling, *candidate);
    fatal_usage("--only: unknown hook '%s'\nDid you mean '%s'?", name, spelling.nearest);
  }
  strings_finish(&candidates);
}

static void keep_only(Config *config, const Arguments *arguments) {
  for (HookId id = 0; id < HOOK_COUNT; id++)
    FOR_EACH_IN_ARRAY (hook, config->hooks[id])
      hook->enabled = false;
  FOR_EACH (given, &arguments->options) {
    if (!string_equals(given->option->name, "only"))
      continue;
    Strings names = strings_split(given->value, ", ");
    FOR_EACH (name, &names)
      enable(config, *name);
    strings_finish(&names);
  }
  for (HookId id = 0; id < HOOK_COUNT; id++)
    FOR_EACH_IN_ARRAY (hook, config->hooks[id])
      hook->choice.enabled &= ~config_unserved_arguments(config, &hook->choice);
}

static int run(const Arguments *arguments) {
  Config *config = config_new_default();
  Text text = {0};
  if (arguments_value(arguments, "only")) {
    keep_only(config, arguments);
    config_file_append_brief(&text, config);
  } else {
    config_file_append_full(&text, config);
  }
  output_write(arguments_value(arguments, "output"), &text);
  text_finish(&text);
  config_free(config);
  return STATUS_DONE;
}

static const CommandOption command_options[] = {
    {"only", 0, "HOOK,...", "print a small config with just these, as in pre_load,function", NULL},
    OUTPUT_OPTION,
    {0},
};

const Command default_config_command = {.name = "default-config",
                                        .operands = "",
                                        .summary = "Print the default config",
                                        .options = command_options,
                                        .run = run};
