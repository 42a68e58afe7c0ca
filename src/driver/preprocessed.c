#include "driver/preprocessed.h"

#include "recipe/embedded_inputs.h"
#include "support/file.h"
#include "support/output.h"

// Each sets a variable for its compiler, so as not to run itself again.
static bool is_under_launcher(void) {
  return getenv("CCACHE_DISABLE") || getenv("_DISTCC_SAFEGUARD");
}

// Other uses of -E list macros or dependencies, or want no line markers.
static bool makes_source(const Job *job) {
  const char *language = job_value(job, "-x");
  return strings_contain(job, "-E") && !strings_contain(job, "-P") &&
         !strings_contain(job, "-dM") && language && !string_starts_with(language, "assembler") &&
         !job_is_fortran(job);
}

void preprocessed_embed_inputs(const JobList *list, Recipe *recipe) {
  Text inputs = {0};
  FOR_EACH (job, &list->jobs)
    if (is_under_launcher() && makes_source(job)) {
      if (!inputs.length)
        recipe_read(recipe);
      embedded_inputs_append(&inputs, recipe, job_value(job, "-triple"), *vector_last(job));
    }
  if (!inputs.length)
    return;
  const char *path = job_value(vector_last(&list->jobs), "-o");
  Text output = output_is_stdout(path) ? (Text){0} : file_read(path);
  text_append_bytes(&output, inputs.data, inputs.length);
  output_write(path, &output);
  text_finish(&output);
  text_finish(&inputs);
}

static bool is_preprocessed(const char *path) {
  return string_ends_with(path, ".i") || string_ends_with(path, ".ii");
}

void preprocessed_mend_command(Strings *words) {
  FOR_EACH (received, words) {
    Embedding embedding =
        is_preprocessed(*received) ? embedded_inputs_take(*received) : (Embedding){0};
    FOR_EACH (source, words)
      if (embedding.runtime && embedding.source && string_equals(*source, embedding.source)) {
        free(*source);
        *source = *received;
        *received = string_format("--runtime=%s", embedding.runtime);
      }
  }
}

void preprocessed_take_inputs(JobList *list) {
  static const char option[] = "-fdebug-compilation-dir=";
  FOR_EACH (job, &list->jobs) {
    const char *input = *vector_last(job);
    Embedding embedding = is_preprocessed(input) && job_codegen_action(job)
                              ? embedded_inputs_take(input)
                              : (Embedding){0};
    FOR_EACH (word, job)
      if (embedding.folder && string_starts_with(*word, option) && (*word)[strlen(option)] == '/') {
        free(*word);
        *word = string_format("%s%s", option, embedding.folder);
      }
  }
}
