// Options and filters that do not come from a config's JSON: those in a runtime's source, and those
// of a config that narrows it.
#ifndef CONFIG_DECLARED_H
#define CONFIG_DECLARED_H

#include "config/config.h"

// A declaration never overrides what the config says itself. Problems are fatal, and blame
// `origin`. `string` is null for a number or a flag.
void config_declare_option(Config *config, const char *origin, const char *name, const char *string,
                           uint64_t number);
// `name` is as in "pre_store", or "store" for both phases.
void config_declare_filter(Config *config, const char *origin, const char *name,
                           const char *source);

// Makes the config pass over whatever `narrowing` does, which must outlive it, and take its other
// options. Those that the hooks depend on are left alone if `keeps_hooks`.
void config_narrow(Config *config, const Config *narrowing, bool keeps_hooks);

#endif
