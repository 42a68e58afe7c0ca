#include "driver/separate_sources.h"

#include "support/file.h"
#include "support/guard.h"

// The source's job that writes the depfile, or else any; or null if the word is no source.
static const Job *job_of_source(const JobList *list, const char *word) {
  const Job *found = NULL;
  FOR_EACH (job, &list->jobs)
    if (job_value(job, "-main-file-name") && string_equals(*vector_last(job), word) &&
        (!found || job_value(job, "-dependency-file")))
      found = job;
  return found;
}

// The depfile and its target would else be named after the temporary object.
static void keep_depfile(Strings *command, const Job *job) {
  if (!job_value(job, "-dependency-file"))
    return;
  bool has_target = job_has_prefix(command, "-MT") || job_has_prefix(command, "-MQ");
  vector_push(command, string_format("-MF%s", job_value(job, "-dependency-file")));
  if (!has_target && job_value(job, "-MT"))
    vector_push(command, string_format("-MT%s", job_value(job, "-MT")));
}

static Strings compilation_of(const Strings *arguments, const JobList *list, const char *source,
                              const char *object) {
  Strings command = {0};
  FOR_EACH (word, arguments)
    if (string_equals(*word, source) || !job_of_source(list, *word))
      strings_add(&command, *word);
  keep_depfile(&command, job_of_source(list, source));
  strings_add_words(&command, "-Qunused-arguments -c -o");
  strings_add(&command, object);
  return command;
}

SeparateCommands separate_commands_of(const Strings *arguments, const JobList *list) {
  SeparateCommands commands = {.link = strings_split("--hip-link -Qunused-arguments", " ")};
  FOR_EACH (word, arguments) {
    if (!job_of_source(list, *word)) {
      strings_add(&commands.link, *word);
      continue;
    }
    char *object = string_format("%s/%zu.o", folder_for_temporaries(), commands.compilations.count);
    vector_push(&commands.compilations, compilation_of(arguments, list, *word, object));
    strings_add(&commands.link, "-xnone");
    vector_push(&commands.link, object);
  }
  return commands;
}

void separate_commands_finish(SeparateCommands *commands) {
  FOR_EACH (command, &commands->compilations)
    strings_finish(command);
  vector_finish(&commands->compilations);
  strings_finish(&commands->link);
}
