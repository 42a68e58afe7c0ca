#include "cli/recipe_options.h"

#include "driver/driver.h"
#include "support/installation.h"

static int run(const Arguments *arguments) {
  Recipe recipe = recipe_from_arguments(arguments);
  const char *stage = arguments_value(arguments, "stage");
  bool is_cxx = arguments->command == &cxx_command;
  char *clang = installation_llvm_program(is_cxx ? "clang++" : "clang");
  recipe.compiler = arguments_value(arguments, "compiler");
  int status = driver_run(&(Driver){
      .recipe = &recipe,
      .compiler = recipe.compiler ? recipe.compiler : clang,
      .arguments = &arguments->operands,
      .is_early =
          stage ? string_equals(stage, "early") : recipe.tool && recipe.tool->prefers_early_stage,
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
