#include "config/declared.h"

#include "abi/spelling.h"
#include "support/diagnostic.h"

static void set_string(Config *config, OptionId id, const char *string) {
  OptionValue *value = &config->options[id];
  if (!config->base || value->string != config->base->options[id].string)
    free(value->string);
  value->string = string_copy(string);
}

static OptionId find_option(const char *origin, const char *name) {
  Spelling spelling = {.word = name};
  spelling_offer(&spelling, "stage");
  for (OptionId id = 0; id < OPTION_COUNT; id++) {
    if (string_equals(options[id].name, name))
      return id;
    spelling_offer(&spelling, options[id].name);
  }
  fatal("%s: INSTRUMENTOR_OPTION: unknown option '%s'\nDid you mean '%s'?", origin, name,
        spelling.nearest);
}

static void declare_regex(Config *config, OptionId id, const char *origin, const char *pattern) {
  Text problem = {0};
  size_t offset;
  config->options[id].regex = regex_compile(pattern, origin, &problem, &offset);
  if (!config->options[id].regex)
    fatal("%s: INSTRUMENTOR_OPTION(%s): invalid regex: %s\n%s\n%*s^", origin, options[id].name,
          problem.data, pattern, (int)offset, "");
}

void config_declare_option(Config *config, const char *origin, const char *name, const char *string,
                           uint64_t number) {
  OptionId id = find_option(origin, name);
  OptionType type = options[id].type;
  if (id == OPTION_RUNTIME_BITCODE || id == OPTION_RUNTIME_BITCODES)
    fatal("%s: INSTRUMENTOR_OPTION(%s): a runtime cannot name another\nGive each with --runtime.",
          origin, name);
  if (type == VALUE_BOOLEAN && (string || number > 1))
    fatal("%s: INSTRUMENTOR_OPTION(%s): expected true or false", origin, name);
  if (type == VALUE_NUMBER && (string || number > options[id].maximum))
    fatal("%s: INSTRUMENTOR_OPTION(%s): expected a whole number from 0 to %u", origin, name,
          options[id].maximum);
  if (type > VALUE_NUMBER && !string)
    fatal("%s: INSTRUMENTOR_OPTION(%s): expected a string", origin, name);
  if (config_sets(config, id))
    return;
  config->options[id].flag = number;
  config->options[id].number = (uint32_t)number;
  if (string)
    set_string(config, id, string);
  if (type == VALUE_REGEX && *string)
    declare_regex(config, id, origin, string);
}

static void parse_filter(HookConfig *hook, const char *origin, const char *name,
                         const char *source) {
  FilterError error = {0};
  hook->filter = filter_parse(source, &hook->choice, origin, &error);
  if (error.message.length)
    fatal("%s: INSTRUMENTOR_FILTER(%s): invalid filter: %s\n%s\n%*s^", origin, name,
          error.message.data, source, (int)error.offset, "");
  hook->filter_source = string_copy(source);
}

void config_declare_filter(Config *config, const char *origin, const char *name,
                           const char *source) {
  bool is_enabled = false;
  for (HookId id = 0; id < HOOK_COUNT; id++)
    FOR_EACH_IN_ARRAY (hook, config->hooks[id]) {
      char *full_name = string_format("%s_%s", phase_name(hook->choice.phase), hooks[id].name);
      bool is_meant =
          hook->enabled && (string_equals(name, full_name) || string_equals(name, hooks[id].name));
      if (is_meant && !hook->filter_source)
        parse_filter(hook, origin, name, source);
      is_enabled |= is_meant;
      free(full_name);
    }
  if (!is_enabled)
    diagnose(SEVERITY_WARNING,
             "%s: INSTRUMENTOR_FILTER(%s) has no effect, since no such hook is in use\nName a hook "
             "that the file defines, such as pre_store.",
             origin, name);
}

void config_narrow(Config *config, const Config *narrowing, bool keeps_hooks) {
  vector_push(&config->narrowings, narrowing);
  for (OptionId id = 0; id < OPTION_COUNT; id++) {
    bool is_taken =
        options[id].shapes_runtime ? !keeps_hooks : id == OPTION_DEMANGLE_FUNCTION_NAMES;
    if (!is_taken || !config_sets(narrowing, id))
      continue;
    config->options[id].flag = narrowing->options[id].flag;
    config->options[id].number = narrowing->options[id].number;
    set_string(config, id, narrowing->options[id].string);
  }
}
