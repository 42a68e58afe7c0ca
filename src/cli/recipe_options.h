// The options that say how to instrument, which `rewrite` and the wrappers share.
#ifndef CLI_RECIPE_OPTIONS_H
#define CLI_RECIPE_OPTIONS_H

#include "build.h"
#include "cli/command.h"
#include "recipe/recipe.h"

// clang-format off
#define RUNTIME_OPTIONS \
  {"runtime", 0, "FILE", "link and inline hooks from a .c, .bc or .ll file", NULL}, \
  {"tool", 0, "NAME", "use a shipped tool", BUILD_TOOLS}, \
  {"runtime-flag", 0, "FLAG", "pass FLAG to the compiler of a runtime's source", NULL}
#define RECIPE_OPTIONS(config_letter) \
  {"config", config_letter, "FILE", "instrument as FILE says; several are applied in order", NULL}, \
  RUNTIME_OPTIONS, \
  {"debug-runtime", 0, NULL, "keep a runtime's hooks as calls, with their debug info", NULL}

#define STAGE_OPTION \
  {"stage", 0, "STAGE", "instrument before optimising, with locals in registers, or after", STAGE_NAMES}
// clang-format on

// The recipe's configs are not read yet.
Recipe recipe_from_arguments(const Arguments *arguments);

#endif
