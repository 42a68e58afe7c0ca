#include "driver/compilation.h"

#include "rewrite/rewrite.h"
#include "support/depfile.h"
#include "support/file.h"
#include "support/output.h"
#include "support/process.h"

#include <sys/stat.h>

// A front-end job ends in "-x LANGUAGE INPUT".
enum { INPUT_WORDS = 3 };

static bool is_optimised(const Job *job) {
  return job_has_prefix(job, "-O") && !strings_contain(job, "-O0");
}

static Job front_half(const Driver *driver, const Job *job, const char *bitcode) {
  Job half = {0};
  size_t action = job_codegen_action(job);
  for (size_t i = 0; i < job->count; i++) {
    const char *word = job->items[i];
    if (i == action)
      word = "-emit-llvm-bc";
    else if (i && string_equals(job->items[i - 1], "-o"))
      word = bitcode;
    // These would embed something now, and again in the back half.
    if (!string_starts_with(word, "-fembed-offload-object=") &&
        !string_equals(word, "-ffat-lto-objects"))
      strings_add(&half, word);
  }
  if (driver->is_early)
    strings_add(&half, "-disable-llvm-passes");
  return half;
}

static Job back_half(const Driver *driver, const Job *job, const char *bitcode) {
  Job half = {0};
  for (size_t i = 0; i + INPUT_WORDS < job->count; i++) {
    const char *word = job->items[i];
    // What the front half has said or written must not be said or written again.
    if (string_is_one_of(word, "-dependency-file -serialize-diagnostic-file"))
      i++;
    else if (!string_equals(word, "-v") && !string_starts_with(word, "-fmodule-output="))
      strings_add(&half, word);
  }
  if (!driver->is_early)
    strings_add(&half, "-disable-llvm-passes");
  strings_add_words(&half, "-Wno-unknown-warning-option -Wno-override-module -x ir");
  strings_add(&half, bitcode);
  return half;
}

static int run_half(Job half) {
  int status = process_run(&half, NULL);
  strings_finish(&half);
  return status;
}

// The build system then compiles again when the config or the runtime changes.
static void extend_depfile(const Job *job, const Strings *dependencies) {
  const char *path = job_value(job, "-dependency-file");
  struct stat status;
  if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
    return;
  Text old = file_read(path);
  Text extended = depfile_extend(old.data, dependencies, strings_contain(job, "-MP"));
  output_write(path, &extended);
  text_finish(&old);
  text_finish(&extended);
}

static void instrument(const Driver *driver, const Job *job, Offload *offload,
                       const char *bitcode) {
  Strings dependencies = {0};
  FOR_EACH (path, &driver->recipe->config_paths)
    vector_push(&dependencies, path_absolute(*path));
  bool is_final = !driver->is_early && is_optimised(job) && !job_has_prefix(job, "-flto");
  rewrite_module(&(Rewrite){
      .recipe = driver->recipe,
      .input = bitcode,
      .output = bitcode,
      .input_name = file_display_name(*vector_last(job)),
      .clean_up = is_final ? CLEAN_UP_THOROUGH : CLEAN_UP_LIGHT,
      .is_from_compiler = true,
      .offload = offload,
      .dependencies = &dependencies,
  });
  output_commit();
  extend_depfile(job, &dependencies);
  strings_finish(&dependencies);
}

int compilation_run(const Driver *driver, const Job *job, Offload *offload) {
  char *bitcode = path_join(folder_for_temporaries(), "module.bc");
  int status = run_half(front_half(driver, job, bitcode));
  if (status == 0) {
    instrument(driver, job, offload, bitcode);
    status = run_half(back_half(driver, job, bitcode));
  }
  free(bitcode);
  return status;
}
