#include "cargo/cargo.h"

#include "driver/jobs.h"
#include "support/file.h"
#include "support/installation.h"
#include "support/output.h"
#include "support/process.h"

// Cargo passes each as two words, such as "-C" and "opt-level=3". Empty if it is absent.
static const char *codegen_option(const Strings *words, const char *prefix) {
  const char *value = "";
  for (size_t i = 1; i < words->count; i++)
    if (string_equals(words->items[i - 1], "-C") && string_starts_with(words->items[i], prefix))
      value = words->items[i] + strlen(prefix);
  return value;
}

static bool has_pair(const Strings *words, const char *option, const char *value) {
  for (size_t i = 1; i < words->count; i++)
    if (string_equals(words->items[i - 1], option) && string_equals(words->items[i], value))
      return true;
  return false;
}

static bool makes_code(const Strings *words) {
  FOR_EACH (word, words)
    if (string_starts_with(*word, "--emit=") && strstr(*word, "link"))
      return job_value(words, "--crate-name") && job_value(words, "--out-dir");
  return false;
}

static bool runs_during_build(const Strings *words) {
  return string_starts_with(job_value(words, "--crate-name"), "build_script_") ||
         has_pair(words, "--crate-type", "proc-macro") || has_pair(words, "--extern", "proc_macro");
}

static void tell_linker(const Strings *words) {
  const char *level = codegen_option(words, "opt-level="), *target = job_value(words, "--target"),
             *linker = codegen_option(words, "linker=");
  char *flags = string_format("-O%s %s%s", *level ? level : "0", target ? "--target=" : "",
                              target ? target : "");
  setenv(CARGO_FLAGS, flags, true);
  free(flags);
  if (*linker)
    setenv(CARGO_LINKER, linker, true);
  if (runs_during_build(words))
    setenv(CARGO_IS_PLAIN, "1", true);
}

static Strings rustc_command(const Strings *words) {
  Strings command = {0};
  for (size_t i = 0; i < words->count; i++)
    if (string_equals(words->items[i], "-C") && i + 1 < words->count &&
        string_starts_with(words->items[i + 1], "incremental="))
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
  if (!*codegen_option(words, "debuginfo="))
    strings_add(&command, "-Cdebuginfo=line-tables-only");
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

int cargo_run_rustc(const Strings *words) {
  // With --dependencies, a crate of the workspace passes through here twice.
  if (!makes_code(words) || !string_ends_with(words->items[0], "rustc"))
    return process_run(words, NULL);
  tell_linker(words);
  Strings command = rustc_command(words);
  int status = process_run(&command, NULL);
  strings_finish(&command);
  if (status)
    return status;
  depend_on_digest(words);
  if (has_pair(words, "--crate-type", "staticlib")) {
    char *path = output_path(words, "lib", ".a");
    status = cargo_finish_library(path);
    free(path);
  }
  return status;
}
