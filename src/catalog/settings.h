// The settings of instrumented programs, as help and the manual describe them.
#ifndef CATALOG_SETTINGS_H
#define CATALOG_SETTINGS_H

#include "abi/settings_table.h"

typedef struct {
  // The name is without SETTING_PREFIX.
  const char *name, *fallback, *description;
} SettingText;

extern const SettingText setting_texts[SETTING_COUNT];

#endif
