#include "cli/recipe_options.h"

#include "abi/spelling.h"
#include "generate/config_file.h"
#include "ir/module.h"
#include "recipe/parts.h"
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

// A tool that has no hooks of its own shows those that the kit follows calls with.
static void append_inferred(Text *text, const Recipe *recipe) {
  LLVMModuleRef module = ir_module_create_empty(BUILD_HOST_TRIPLE);
  Preparation preparation = recipe_prepare(recipe, module, (Occasion){.name = "the program"});
  const Part *shown = NULL;
  FOR_EACH (part, &preparation.parts) {
    if (part->is_companion)
      continue;
    if (shown)
      fatal_usage(
          "%s and %s are separate runtimes, each with a config of its own\nAsk for one at a time.",
          runtime_path(&shown->runtime), runtime_path(&part->runtime));
    shown = part;
  }
  const Config *config = shown->configs.items[0]; // NOLINT(clang-analyzer-core.NullDereference)
  config_file_append_brief(
      text, config_has_hooks(config) ? config : preparation.parts.items[0].configs.items[0]);
  preparation_finish(&preparation);
  LLVMContextDispose(LLVMGetModuleContext(module));
}

static int run(const Arguments *arguments) {
  Recipe recipe = recipe_from_arguments(arguments);
  bool has_runtime = recipe.runtime_paths.count || recipe.tools.count;
  if (has_runtime && arguments_value(arguments, "only"))
    fatal_usage(
        "--only cannot be combined with --runtime or --tool\nThose choose the hooks themselves.");
  Config *config = config_new_default();
  Text text = {0};
  if (has_runtime) {
    append_inferred(&text, &recipe);
  } else if (arguments_value(arguments, "only")) {
    keep_only(config, arguments);
    config_file_append_brief(&text, config);
  } else {
    config_file_append_full(&text, config);
  }
  output_write(arguments_value(arguments, "output"), &text);
  text_finish(&text);
  config_free(config);
  recipe_finish(&recipe);
  return STATUS_DONE;
}

static const CommandOption command_options[] = {
    {"only", 0, "HOOK,...", "print a small config with just these, as in pre_load,function", NULL},
    RUNTIME_OPTIONS,
    OUTPUT_OPTION,
    {0},
};

const Command default_config_command = {
    .name = "default-config",
    .operands = "",
    .summary = "Print the default config, or the one that is read off a runtime",
    .options = command_options,
    .run = run};
