#include "cli/recipe_options.h"

#include "driver/driver.h"
#include "driver/preprocessed.h"
#include "support/diagnostic.h"
#include "support/installation.h"
#include "support/response_file.h"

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

// What follows these is not for us, whatever it looks like.
static bool takes_value(const char *word) {
  return (string_starts_with(word, "-X") && !strchr(word, '=')) ||
         string_is_one_of(word, "-o -mllvm -MF -MT -MQ -MJ -D -U -I -L -include");
}

// Clang has a --config too, for files that are not JSON.
static bool is_for_clang(const char *word, const char *next) {
  return string_starts_with(word, "--config") &&
         !string_ends_with(strchr(word, '=') || !next ? word : next, ".json");
}

// Ours may stand among the compiler's, as when a build system has them in its flags.
static Arguments take_own_options(const Arguments *given) {
  Arguments arguments = {.command = given->command};
  FOR_EACH (option, &given->options)
    vector_push(&arguments.options, *option);
  Strings words = response_files_expand(&given->operands);
  preprocessed_mend_command(&words);
  vector_push(&words, NULL);
  for (char **word = words.items; *word;) {
    bool may_be_ours = string_starts_with(*word, "--") && !is_for_clang(*word, word[1]) &&
                       (word == words.items || !takes_value(word[-1]));
    char **rest = may_be_ours ? arguments_take_option(&arguments, word) : word;
    if (rest == word && may_be_ours && command_has_option(&rewrite_command, *word) &&
        !string_starts_with(*word, "--output"))
      fatal_usage("'%s' is an option of 'rewrite', not of '%s'\nMake bitcode with 'clang -c "
                  "-emit-llvm', and pass that to 'instrumentor rewrite'.",
                  *word, given->command->name);
    if (rest == word)
      strings_add(&arguments.operands, *rest++);
    word = rest;
  }
  arguments.words = words;
  return arguments;
}

static int run(const Arguments *given) {
  Arguments arguments = take_own_options(given);
  Recipe recipe = recipe_from_arguments(&arguments);
  bool is_fortran = given->command == &fc_command;
  char *usual = installation_llvm_program(is_fortran                       ? "flang"
                                          : given->command == &cxx_command ? "clang++"
                                                                           : "clang");
  Strings operands = take_options_of_pass(&arguments.operands, &recipe.config_paths);
  Driver driver = {.recipe = &recipe,
                   .compiler = recipe.build.compiler ? recipe.build.compiler : usual,
                   .is_fortran = is_fortran,
                   .arguments = &operands,
                   .stage = stage_named(arguments_value(&arguments, "stage"))};
  // Runtimes are C all the same.
  if (is_fortran)
    recipe.build.compiler = NULL;
  int status = driver_run(&driver);
  free(usual);
  strings_finish(&operands);
  recipe_finish(&recipe);
  arguments_finish(&arguments);
  return status;
}

static const CommandOption command_options[] = {
    RECIPE_OPTIONS(0),
    {"compiler", 0, "PATH", "the clang or flang to run", NULL},
    STAGE_OPTION,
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
const Command fc_command = WRAPPER("fc", "flang");
