#include "cli/recipe_options.h"

#include "driver/driver.h"
#include "support/installation.h"

// A build that was set up for LLVM's own pass then works as it is. Returns the other words.
static Strings take_options_of_pass(const Strings *words, Strings *config_paths) {
  static const char reads[] = "instrumentor-read-config-files=";
  Strings others = {0};
  for (size_t i = 0; i < words->count; i++) {
    bool is_pair = string_equals(words->items[i], "-mllvm") && i + 1 < words->count;
    const char *option = is_pair ? words->items[i + 1]
                         : string_starts_with(words->items[i], "-mllvm=")
                             ? strchr(words->items[i], '=') + 1
                             : "";
    option += strspn(option, "-");
    if (string_starts_with(option, reads)) {
      Strings paths = strings_split(option + strlen(reads), ",");
      strings_add_all(config_paths, &paths);
      strings_finish(&paths);
    } else if (!string_is_one_of(
                   option, "enable-instrumentor enable-instrumentor=true enable-instrumentor=1")) {
      strings_add(&others, words->items[i]);
      continue;
    }
    i += is_pair;
  }
  return others;
}

static int run(const Arguments *arguments) {
  Recipe recipe = recipe_from_arguments(arguments);
  bool is_cxx = arguments->command == &cxx_command;
  char *clang = installation_llvm_program(is_cxx ? "clang++" : "clang");
  Strings operands = take_options_of_pass(&arguments->operands, &recipe.config_paths);
  int status = driver_run(&(Driver){
      .recipe = &recipe,
      .compiler = recipe.build.compiler ? recipe.build.compiler : clang,
      .arguments = &operands,
      .stage = stage_named(arguments_value(arguments, "stage")),
  });
  free(clang);
  strings_finish(&operands);
  recipe_finish(&recipe);
  return status;
}

static const CommandOption command_options[] = {
    RECIPE_OPTIONS(0),
    {"compiler", 0, "PATH", "the clang to run", NULL},
    {"stage", 0, "STAGE", "instrument before optimising, with locals in registers, or after",
     STAGE_NAMES},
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
