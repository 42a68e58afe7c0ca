// The options that say how to instrument, which `rewrite`, `cc` and `c++` share.
#ifndef CLI_RECIPE_OPTIONS_H
#define CLI_RECIPE_OPTIONS_H

#include "cli/command.h"
#include "recipe/recipe.h"

// clang-format off
#define RECIPE_OPTIONS(config_letter) \
  {"config", config_letter, "FILE", "instrument as FILE says; several are applied in order", NULL}, \
  {"runtime", 0, "FILE", "link and inline hooks from a .c, .bc or .ll file", NULL}, \
  {"tool", 0, "NAME", "use a shipped tool", TOOL_NAMES}
// clang-format on

// The recipe's configs are not read yet.
Recipe recipe_from_arguments(const Arguments *arguments);

#endif
