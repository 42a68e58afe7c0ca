#ifndef RT_CORE_SETTINGS_H
#define RT_CORE_SETTINGS_H

#include "abi/settings_table.h"

#include <stdint.h>

enum { NO_RANK = -1 };
enum { FILL_DISCARD, FILL_RING };

// Reads the environment and the config file, and warns of what is wrong in them.
void settings_load(void);

const char *setting_text(SettingId id);
// A flag is 0 or 1, and seconds are in nanoseconds.
uint64_t setting_number(SettingId id);

long settings_rank(void);
bool settings_admit_rank(void);

#endif
