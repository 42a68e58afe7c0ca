#include "catalog/settings.h"

#define SETTING_TEXT(name, type, fallback, users, choices, description)                            \
  {#name, fallback, description},

const SettingText setting_texts[SETTING_COUNT] = {SETTINGS(SETTING_TEXT)};
