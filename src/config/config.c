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
    if (argument_is_replaceable_in(argument, choice->phase) && !argument->is_replaced_on_request)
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

Config *config_derive(const Config *base) {
  Config *config = allocate(1, sizeof *config);
  *config = *base;
  config->base = base;
  config->path = string_copy(base->path);
  return config;
}

void config_free(Config *config) {
  static const Config nothing;
  if (!config)
    return;
  const Config *base = config->base ? config->base : &nothing;
  for (OptionId id = 0; id < OPTION_COUNT; id++) {
    OptionValue *value = &config->options[id];
    if (value->string != base->options[id].string)
      free(value->string);
    if (value->regex != base->options[id].regex)
      regex_free(value->regex);
    if (!config->base)
      strings_finish(&value->strings);
  }
  for (HookId id = 0; id < HOOK_COUNT; id++)
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
      if (config->hooks[id][phase].filter_source != base->hooks[id][phase].filter_source) {
        filter_free(config->hooks[id][phase].filter);
        free(config->hooks[id][phase].filter_source);
      }
  vector_finish(&config->narrowings);
  free(config->path);
  free(config);
}

bool config_sets(const Config *config, OptionId id) {
  const OptionValue *value = &config->options[id];
  switch (options[id].type) {
  case VALUE_BOOLEAN:
    return value->flag != options[id].default_flag;
  case VALUE_NUMBER:
    return value->number;
  case VALUE_STRINGS:
    return value->strings.count;
  case VALUE_STRING:
  case VALUE_IDENTIFIER:
  case VALUE_REGEX:
    break;
  }
  return !string_equals(value->string,
                        options[id].default_string ? options[id].default_string : "");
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

static bool is_linked(const Config *config, const Signature *signature) {
  return config->hooks[signature->hook - hooks][signature->phase].is_linked[signature->form];
}

char *config_hook_symbol(const Config *config, const Signature *signature) {
  char *name = signature_name(signature, config_prefix(config));
  char *symbol =
      string_format("%s%s", name, is_linked(config, signature) ? config->hook_suffix : "");
  free(name);
  return symbol;
}

// A twin that is missing is called only where a value is wide.
const char *config_runtime_suffix(const Config *config) {
  for (HookId id = 0; id < HOOK_COUNT; id++)
    FOR_EACH_IN_ARRAY (hook, config->hooks[id])
      if (hook->enabled && !hook->is_linked[FORM_DIRECT] && !hook->is_linked[FORM_INDIRECT])
        return NULL;
  return config->hook_suffix;
}

bool config_has_tags(const Config *config) {
  for (HookId id = 0; id < HOOK_COUNT; id++)
    FOR_EACH_IN_ARRAY (hook, config->hooks[id])
      FOR_EACH (argument, &hooks[id])
        if (hook->enabled && argument->role >= ROLE_TAG_OF &&
            hook->choice.enabled & argument_bit(&hooks[id], argument))
          return true;
  return false;
}
