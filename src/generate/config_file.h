// Writes configs as JSON.
#ifndef GENERATE_CONFIG_FILE_H
#define GENERATE_CONFIG_FILE_H

#include "config/config.h"

// Every option, hook and argument, with its description.
void config_file_append_full(Text *text, const Config *config);
// Only the prefix, the options that are set, and the hooks that are enabled.
void config_file_append_brief(Text *text, const Config *config);

extern const char FILTER_DESCRIPTION[];

#endif
