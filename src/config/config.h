// A checked config: the options, and what each hook is given.
#ifndef CONFIG_CONFIG_H
#define CONFIG_CONFIG_H

#include "catalog/options.h"
#include "config/filter.h"
#include "support/regex.h"

enum { CONFIG_LARGEST_SIZE = 4 << 20 };

// The option's type says which members are used. An empty pattern has no regex.
typedef struct {
  bool flag;
  uint32_t number;
  char *string;
  Regex *regex;
  Strings strings;
} OptionValue;

typedef struct {
  bool enabled;
  Choice choice;
  Filter *filter;
  // A runtime that the config was read off may define only one of the twins.
  bool lacks_form[FORM_COUNT];
  // Arguments that are to be replaced, but that the linked hook is known to give back as they were.
  ArgumentSet unchanged;
} HookConfig;

typedef struct Config {
  char *path;
  // If set, that config decides which modules this one applies to.
  const struct Config *leader;
  OptionValue options[OPTION_COUNT];
  HookConfig hooks[HOOK_COUNT][PHASE_COUNT];
} Config;

typedef VECTOR(Config *) Configs;

// Default options, and every hook off.
Config *config_new(const char *path);
// The base tier on. Hooks of other tiers are off, with their arguments ready for use.
Config *config_new_default(void);
void config_free(Config *config);

// These report every problem, and return null if one of them is an error.
Config *config_read(const char *path);
Config *config_parse(const char *path, Text *source);
// Moves all options but those that a runtime depends on from `narrowing` to `config`.
void config_narrow(Config *config, Config *narrowing);

static inline const char *config_prefix(const Config *config) {
  return config->options[OPTION_RUNTIME_PREFIX].string;
}

static inline bool config_flag(const Config *config, OptionId option) {
  return config->options[option].flag;
}

bool config_enables(const Config *config, HookId hook);
static inline ArgumentSet hook_replaced_arguments(const HookConfig *hook) {
  return choice_replaced(&hook->choice) & ~hook->unchanged;
}

bool config_has_hooks(const Config *config);
bool config_replaces(const Config *config);
// The arguments that ask for the base_pointer_info hook's result in vain.
ArgumentSet config_unserved_arguments(const Config *config, const Choice *choice);

typedef VECTOR(Signature) Signatures;
// Of every function that a runtime for this config defines.
Signatures config_signatures(const Config *config);

#endif
