#include "cli/recipe_options.h"

#include "driver/driver.h"
#include "support/installation.h"

static int run(const Arguments *arguments) {
  Recipe recipe = recipe_from_arguments(arguments);
  const char *stage = arguments_value(arguments, "stage");
  bool is_cxx = arguments->command == &cxx_command;
  char *clang = installation_llvm_program(is_cxx ? "clang++" : "clang");
  Stage given = stage && string_equals(stage, "early") ? STAGE_EARLY : STAGE_LATE;
  int status = driver_run(&(Driver){
      .recipe = &recipe,
      .compiler = recipe.build.compiler ? recipe.build.compiler : clang,
      .arguments = &arguments->operands,
      .stage = stage ? given : STAGE_ANY,
  });
  free(clang);
  recipe_finish(&recipe);
  return status;
}

static const CommandOption command_options[] = {
    RECIPE_OPTIONS(0),
    {"compiler", 0, "PATH", "the clang to run", NULL},
    {"stage", 0, "STAGE", "instrument after optimising, or before", "late early"},
    {0},
};

#define WRAPPER(command, language)                                                                 \
  {.name = (command),                                                                              \
   .operands = "COMPILER-ARGUMENTS...",                                                            \
   .summary = "Stand in for " language ", and instrument what it compiles",                        \
   .options = command_options,                                                                     \
   .most_operands = SIZE_MAX,                                                                      \
   .passes_rest_on = true,                                                                         \
   .run = run}

const Command cc_command = WRAPPER("cc", "clang");
const Command cxx_command = WRAPPER("c++", "clang++");
