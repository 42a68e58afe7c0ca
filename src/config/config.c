#include "config/config.h"

Config *config_new(const char *path) {
  Config *config = allocate(1, sizeof *config);
  config->path = string_copy(path);
  for (OptionId id = 0; id < OPTION_COUNT; id++) {
    const char *string = options[id].default_string;
    config->options[id].flag = options[id].default_flag;
    config->options[id].string = string_copy(string ? string : "");
  }
  for (HookId id = 0; id < HOOK_COUNT; id++)
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
      config->hooks[id][phase].choice = (Choice){.hook = &hooks[id], .phase = phase};
  return config;
}

static void choose_base_tier(Choice *choice) {
  FOR_EACH (argument, choice->hook) {
    if (argument->tier != TIER_BASE || !argument_exists_in(argument, choice->phase))
      continue;
    choice->enabled |= argument_bit(choice->hook, argument);
    if (argument_is_replaceable_in(argument, choice->phase))
      choice->replaced |= argument_bit(choice->hook, argument);
  }
}

Config *config_new_default(void) {
  Config *config = config_new("the default config");
  for (HookId id = 0; id < HOOK_COUNT; id++)
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
      HookConfig *hook = &config->hooks[id][phase];
      hook->enabled = hooks[id].sections[phase] && hooks[id].tier == TIER_BASE;
      choose_base_tier(&hook->choice);
    }
  return config;
}

void config_free(Config *config) {
  if (!config)
    return;
  FOR_EACH_IN_ARRAY (value, config->options) {
    free(value->string);
    regex_free(value->regex);
    strings_finish(&value->strings);
  }
  for (HookId id = 0; id < HOOK_COUNT; id++)
    FOR_EACH_IN_ARRAY (hook, config->hooks[id])
      filter_free(hook->filter);
  free(config->path);
  free(config);
}

void config_narrow(Config *config, Config *narrowing) {
  for (OptionId id = 0; id < OPTION_COUNT; id++) {
    if (options[id].shapes_runtime)
      continue;
    OptionValue replaced = config->options[id];
    config->options[id] = narrowing->options[id];
    narrowing->options[id] = replaced;
  }
}

bool config_enables(const Config *config, HookId hook) {
  return config->hooks[hook][PHASE_PRE].enabled || config->hooks[hook][PHASE_POST].enabled;
}

bool config_has_hooks(const Config *config) {
  for (HookId id = 0; id < HOOK_COUNT; id++)
    if (config_enables(config, id))
      return true;
  return false;
}

bool config_replaces(const Config *config) {
  for (HookId id = 0; id < HOOK_COUNT; id++)
    FOR_EACH_IN_ARRAY (hook, config->hooks[id])
      if (hook->enabled && hook_replaced_arguments(hook))
        return true;
  return false;
}

ArgumentSet config_unserved_arguments(const Config *config, const Choice *choice) {
  if (config_enables(config, HOOK_BASE_POINTER_INFO))
    return 0;
  return choice->enabled & (hook_role_set(choice->hook, ROLE_POINTER_BASE) |
                            hook_role_set(choice->hook, ROLE_SOURCE_BASE));
}

Signatures config_signatures(const Config *config) {
  Signatures signatures = {0};
  for (HookId id = 0; id < HOOK_COUNT; id++)
    FOR_EACH_IN_ARRAY (hook, config->hooks[id])
      for (Form form = 0; form < FORM_COUNT; form++)
        if (hook->enabled && choice_has_form(&hook->choice, form) && !hook->lacks_form[form])
          vector_push(&signatures, signature_of(&hook->choice, form));
  return signatures;
}
