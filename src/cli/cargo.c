#include "cli/recipe_options.h"

#include "build.h"
#include "cargo/cargo.h"
#include "cargo/options.h"
#include "link/declarations.h"
#include "recipe/embedded_inputs.h"
#include "recipe/needs.h"
#include "support/file.h"
#include "support/guard.h"
#include "support/installation.h"
#include "support/process.h"

#include <inttypes.h>

// Rustc runs in other folders.
static void pass_options_on(const Arguments *arguments) {
  Text passed = {0};
  FOR_EACH (given, &arguments->options) {
    const CommandOption *option = given->option;
    char *value = option->value && string_equals(option->value, "FILE")
                      ? path_absolute(given->value)
                      : string_copy(given->value);
    if (!string_equals(option->name, "dependencies"))
      text_printf(&passed, "--%s%s%s" CARGO_SEPARATOR, option->name, option->value ? "=" : "",
                  value);
    free(value);
  }
  // The standard library's generic code is compiled into each crate that uses it.
  if (!arguments_value(arguments, "config") && passed.length) {
    char *narrowing = installation_runtime_file("cargo.json");
    text_printf(&passed, "--config=%s", narrowing);
    free(narrowing);
  }
  setenv(CARGO_OPTIONS, text_string(&passed), true);
  Recipe recipe = recipe_from_arguments(arguments);
  recipe_read(&recipe);
  Needs needs = recipe_needs(&recipe, BUILD_HOST_TRIPLE, false);
  if (needs.services & WATCHES_ALLOCATIONS)
    setenv(CARGO_WATCHES, "1", true);
  if (needs_name_code(needs))
    setenv(CARGO_NAMES_CODE, "1", true);
  if (needs.has_coverage)
    setenv(CARGO_COVERS, "1", true);
  embedded_inputs_append(&passed, &recipe, BUILD_HOST_TRIPLE, "");
  char *core = installation_runtime_file("core-host.elf");
  char *digest =
      string_format("%" PRIx64, file_hash(hash_bytes(HASH_SEED, passed.data, passed.length), core));
  setenv(CARGO_DIGEST, digest, true);
  free(digest);
  free(core);
  recipe_finish(&recipe);
  text_finish(&passed);
}

// Link-time optimisation would make machine code before we see the bitcode. And the odd number of
// units only gives instrumented dependencies other file names than plain ones have.
static void configure_profile(Strings *command, const char *profile, bool with_dependencies) {
  vector_push(command, string_format("--config=profile.%s.lto=false", profile));
  if (with_dependencies)
    vector_push(command,
                string_format("--config=profile.%s.package.\"*\".codegen-units=97", profile));
}

static void append_to_variable(const char *name, const char *option, const char *value) {
  const char *given = getenv(name);
  if (!given)
    return;
  // The option starts with its separator.
  char *longer = string_format("%s%s%s", given, *given ? option : option + 1, value);
  setenv(name, longer, true);
  free(longer);
}

// Rustdoc links its tests without cargo's wrapper.
static void configure_rustdoc(Strings *command, const char *self) {
  char *linker = string_format("linker=%s", self);
  Text setting = {0};
  text_append(&setting, "--config=build.rustdocflags=[\"-C\",");
  text_append_json(&setting, linker);
  text_append(&setting, "]");
  vector_push(command, text_release(&setting));
  // Either of these takes the place of that setting.
  append_to_variable("RUSTDOCFLAGS", " -C", linker);
  append_to_variable("CARGO_ENCODED_RUSTDOCFLAGS", CARGO_SEPARATOR "-C", linker);
  free(linker);
}

static int run(const Arguments *arguments) {
  const Strings *words = &arguments->operands;
  bool with_dependencies = arguments_value(arguments, "dependencies");
  char *self = installation_program();
  pass_options_on(arguments);
  setenv("RUSTC_WORKSPACE_WRAPPER", self, true);
  if (with_dependencies)
    setenv("RUSTC_WRAPPER", self, true);
  Strings command = strings_split("cargo", " ");
  size_t next = 0;
  // A toolchain's name must come first.
  if (*words->items[0] == '+')
    strings_add(&command, words->items[next++]);
  Strings spelt = options_spell_out(words);
  const char *profiles[] = {"dev", "release", "test", "bench",
                            options_value(&spelt, "--profile", "")};
  FOR_EACH_IN_ARRAY (profile, profiles)
    if (**profile)
      configure_profile(&command, *profile, with_dependencies);
  strings_finish(&spelt);
  configure_rustdoc(&command, self);
  while (next < words->count)
    strings_add(&command, words->items[next++]);
  guard_die_of_interrupts();
  int status = process_run(&command, NULL);
  strings_finish(&command);
  free(self);
  return status;
}

bool cargo_is_calling(const char *first_word) {
  bool is_program = strchr(first_word, '/') || string_equals(first_word, "rustc");
  bool is_for_linker =
      *first_word == '@' || (*first_word == '-' && first_word[1] != '-' && first_word[1] != 'h');
  return getenv(CARGO_OPTIONS) && (is_program || is_for_linker);
}

int cargo_answer(char **words) {
  Strings given = {0};
  const char *first = *words;
  bool is_link = strchr("-@", *first) || string_ends_with(first, ".o");
  while (*words)
    strings_add(&given, *words++);
  guard_die_of_interrupts();
  int status = is_link ? cargo_run_linker(&given) : cargo_run_rustc(&given);
  strings_finish(&given);
  return status;
}

static const CommandOption command_options[] = {
    RECIPE_OPTIONS(0),
    STAGE_OPTION,
    {"dependencies", 0, NULL, "instrument the crates outside the workspace too", NULL},
    {0},
};

const Command cargo_command = {.name = "cargo",
                               .operands = "CARGO-ARGUMENTS...",
                               .summary = "Run cargo, and instrument the crates of the workspace",
                               .options = command_options,
                               .least_operands = 1,
                               .most_operands = SIZE_MAX,
                               .passes_rest_on = true,
                               .run = run};
