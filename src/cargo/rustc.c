#include "cargo/cargo.h"

#include "cargo/options.h"
#include "cargo/uncompiled.h"
#include "driver/jobs.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/installation.h"
#include "support/output.h"
#include "support/process.h"

#include <unistd.h>

static const char *codegen_option(const Strings *words, const char *prefix) {
  return options_value(words, "-C", prefix);
}

static bool makes_code(const Strings *words) {
  FOR_EACH (word, words)
    if (string_starts_with(*word, "--emit=") && strstr(*word, "link"))
      return job_value(words, "--crate-name") && job_value(words, "--out-dir");
  return false;
}

static bool runs_during_build(const Strings *words) {
  return string_starts_with(job_value(words, "--crate-name"), "build_script_") ||
         options_have(words, "--crate-type", "proc-macro") ||
         options_have(words, "--extern", "proc_macro");
}

static void tell_linker(const Strings *words) {
  const char *level = codegen_option(words, "opt-level="),
             *linker = codegen_option(words, "linker=");
  setenv(CARGO_LEVEL, *level ? level : "0", true);
  if (*linker)
    setenv(CARGO_LINKER, linker, true);
  if (runs_during_build(words))
    setenv(CARGO_IS_PLAIN, "1", true);
}

// Each of these would make machine code before we see the bitcode.
static bool is_withheld(const char *option) {
  return string_starts_with(option, "incremental=") || string_starts_with(option, "lto");
}

// It can since version 1.79.
static bool can_collapse_macros(const char *rustc) {
  Strings command = {0};
  strings_add(&command, rustc);
  strings_add(&command, "-Chelp");
  Text help = {0};
  bool has_option = !process_run(&command, &help) && strstr(text_string(&help), "collapse-macro");
  strings_finish(&command);
  text_finish(&help);
  return has_option;
}

// When it optimises, rustc inlines and folds before we see the code. Clang still optimises
// afterwards.
static void keep_source_whole(Strings *command, const Strings *words) {
  strings_add(command, "-Copt-level=0");
  // A line such as `let depth = 0;` has code only for the debugger's sake.
  strings_add(command, "-Cdebuginfo=2");
  const char *level = getenv(CARGO_LEVEL);
  if (!(level && string_equals(level, "0")) && !*codegen_option(words, "debug-assertions"))
    strings_add(command, "-Cdebug-assertions=off");
  // A macro's code then counts at the line that uses it, as in C.
  if (can_collapse_macros(words->items[0]))
    strings_add(command, "-Ccollapse-macro-debuginfo=yes");
}

static Strings rustc_command(const Strings *words) {
  Strings command = {0};
  for (size_t i = 0; i < words->count; i++)
    if (string_equals(words->items[i], "-C") && i + 1 < words->count &&
        is_withheld(words->items[i + 1]))
      i++;
    else
      strings_add(&command, words->items[i]);
  char *self = installation_program();
  vector_push(&command, string_format("-Clinker=%s", self));
  free(self);
  if (runs_during_build(words))
    return command;
  strings_add_words(&command, "-Clinker-plugin-lto -Cno-prepopulate-passes -Ccodegen-units=1 "
                              "-Cembed-bitcode=yes -Cstrip=none");
  if (getenv(CARGO_COVERS))
    keep_source_whole(&command, words);
  // With only line tables, an inlined method would not have its type in its name.
  else if (!*codegen_option(words, "debuginfo="))
    strings_add(&command, "-Cdebuginfo=limited");
  return command;
}

static char *output_path(const Strings *words, const char *prefix, const char *extension) {
  const char *suffix = codegen_option(words, "extra-filename=");
  return string_format("%s/%s%s%s%s", job_value(words, "--out-dir"), prefix,
                       job_value(words, "--crate-name"), suffix, extension);
}

static void depend_on_digest(const Strings *words) {
  char *path = output_path(words, "", ".d");
  Text rules = file_read(path);
  text_printf(&rules, "\n# env-dep:" CARGO_DIGEST "=%s\n", getenv(CARGO_DIGEST));
  output_write(path, &rules);
  text_finish(&rules);
  free(path);
}

// Cargo caps the lints of such a crate, as RUSTFLAGS may of any, and names its source in full.
static bool is_dependency(const Strings *words) {
  bool has_absolute_source = false;
  FOR_EACH (word, words)
    has_absolute_source |= **word == '/' && string_ends_with(*word, ".rs");
  return has_absolute_source && job_value(words, "--cap-lints");
}

// Returns why it has failed, or null.
static char *list_uncompiled(const Strings *words, const Strings *command) {
  char *path = output_path(words, "lib", UNCOMPILED_EXTENSION), *problem = NULL;
  unlink(path);
  if (getenv(CARGO_COVERS) && !runs_during_build(words) && !is_dependency(words))
    problem = uncompiled_write(command, path);
  if (file_exists(path))
    setenv(CARGO_UNCOMPILED, path, true);
  free(path);
  return problem;
}

static int compile_crate(const Strings *words) {
  tell_linker(words);
  Strings command = rustc_command(words);
  char *problem = list_uncompiled(words, &command);
  int status = process_run(&command, NULL);
  if (problem && !status)
    diagnose(SEVERITY_WARNING, "%s: coverage will lack the functions that nothing calls, since %s",
             job_value(words, "--crate-name"), problem);
  free(problem);
  strings_finish(&command);
  if (status)
    return status;
  depend_on_digest(words);
  if (options_have(words, "--crate-type", "staticlib")) {
    char *path = output_path(words, "lib", ".a");
    status = cargo_finish_library(path);
    free(path);
  }
  return status;
}

int cargo_run_rustc(const Strings *words) {
  // With --dependencies, a crate of the workspace passes through here twice.
  if (!makes_code(words) || !string_ends_with(words->items[0], "rustc"))
    return process_run(words, NULL);
  Strings spelt = options_spell_out(words);
  int status = compile_crate(&spelt);
  strings_finish(&spelt);
  return status;
}
