// A checked config: the options, and what each hook is given.
#ifndef CONFIG_CONFIG_H
#define CONFIG_CONFIG_H

#include "catalog/options.h"
#include "config/filter.h"
#include "support/regex.h"

enum { CONFIG_LARGEST_SIZE = 4 << 20 };
#define NO_SLOT SIZE_MAX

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
  char *filter_source;
  // The runtime that is linked in defines this twin.
  bool is_linked[FORM_COUNT];
  // A runtime that the config was read off may define only one of the twins.
  bool lacks_form[FORM_COUNT];
  // Arguments that are to be replaced, but that the linked hook is known to give back as they were.
  ArgumentSet unchanged;
} HookConfig;

typedef struct Config {
  char *path;
  // If set, this is a copy of that config, and shares what it has not changed.
  const struct Config *base;
  // It passes over whatever one of these would.
  VECTOR(const struct Config *) narrowings;
  // Ends the names of the hooks that are linked in, so that no other runtime has the same.
  const char *hook_suffix;
  // Its file names a hook, if only to turn it off.
  bool lists_hooks;
  // Its ids start at 1, whatever else is applied to the module.
  bool numbers_alone;
  // Its hooks are known not to read a site's hash or what follows it, so those are left out.
  bool has_short_sites;
  // Its post_alloca is known to write nothing, so variables may go on sharing their places.
  bool only_notes_locals;
  // Its hooks have RESULT_HOOK_COLUMN in the line table, so that a sample in one can be told.
  bool marks_its_code;
  // Its hooks are known to do nothing but count, so it is all the same when they run.
  bool only_counts;
  // Its tool records each allocation's path, so a function that ends in a call stays on the stack.
  bool keeps_tail_callers;
  // A word before each site's state is the kit's.
  bool has_kit_word;
  // It is that of a tool with INSTRUMENTOR_COVERAGE.
  bool is_of_coverage;
  // GPU code exports its sites for the host under this number, unless it is NO_SLOT.
  size_t slot;
  OptionValue options[OPTION_COUNT];
  HookConfig hooks[HOOK_COUNT][PHASE_COUNT];
} Config;

typedef VECTOR(Config *) Configs;

// Default options, and every hook off.
Config *config_new(const char *path);
// The base tier on. Hooks of other tiers are off, with their arguments ready for use.
Config *config_new_default(void);
// A copy to adapt to one module. `base` must outlive it.
Config *config_derive(const Config *base);
void config_free(Config *config);

// These report every problem, and return null if one of them is an error.
Config *config_read(const char *path);
Config *config_parse(const char *path, Text *source);

// Whether the option differs from its default.
bool config_sets(const Config *config, OptionId id);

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
bool config_has_tags(const Config *config);
// The arguments that ask for the base_pointer_info hook's result in vain.
ArgumentSet config_unserved_arguments(const Config *config, const Choice *choice);

typedef VECTOR(Signature) Signatures;
// Of every function that a runtime for this config defines.
Signatures config_signatures(const Config *config);
// The symbol that instrumented code calls. The caller frees it.
char *config_hook_symbol(const Config *config, const Signature *signature);
// The suffix of its hooks, or null if any is left to the final link.
const char *config_runtime_suffix(const Config *config);

#endif
