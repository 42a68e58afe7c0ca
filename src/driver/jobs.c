#include "driver/jobs.h"

#include <stdio.h>

// Words are in double quotes, with a backslash before a quote, a backslash or a dollar sign.
static const char *parse_job(const char *cursor, Job *job) {
  while (string_starts_with(cursor, " \"")) {
    Text word = {0};
    for (cursor += 2; *cursor && *cursor != '"'; cursor++) {
      cursor += *cursor == '\\' && cursor[1];
      text_append_bytes(&word, cursor, 1);
    }
    cursor += *cursor == '"';
    vector_push(job, text_release(&word));
  }
  return cursor + (*cursor == '\n');
}

static void parse_remark(JobList *list, const char *line) {
  static const char *const banner_starts[] = {
      "Target: ",           "Thread model: ",       "InstalledDir: ",     "Build config: ",
      "Configuration file", "System configuration", "User configuration", " (in-process)"};
  const char *version = list->version ? NULL : strstr(line, "lang version ");
  bool is_banner = version;
  if (version)
    list->version = (unsigned)strtoul(version + strlen("lang version "), NULL, 10);
  FOR_EACH_IN_ARRAY (start, banner_starts)
    is_banner |= string_starts_with(line, *start);
  if (string_starts_with(line, "Target: ") && !list->triple)
    list->triple = string_copy(line + strlen("Target: "));
  text_printf(is_banner ? &list->banner : &list->diagnostics, "%s\n", line);
}

JobList job_list_parse(const char *output) {
  JobList list = {0};
  while (*output) {
    if (string_starts_with(output, " \"")) {
      vector_push(&list.jobs, (Job){0});
      output = parse_job(output, vector_last(&list.jobs));
    } else {
      size_t length = strcspn(output, "\n");
      char *line = string_copy_bytes(output, length);
      parse_remark(&list, line);
      free(line);
      output += length + (output[length] == '\n');
    }
  }
  return list;
}

void job_list_finish(JobList *list) {
  FOR_EACH (job, &list->jobs)
    strings_finish(job);
  vector_finish(&list->jobs);
  text_finish(&list->banner);
  text_finish(&list->diagnostics);
  free(list->triple);
}

const char *job_value(const Job *job, const char *option) {
  for (size_t i = job->count; i-- > 1;)
    if (string_equals(job->items[i - 1], option))
      return job->items[i];
  return NULL;
}

bool job_is_value(const Job *job, size_t position) {
  return position > 0 &&
         string_is_one_of(job->items[position - 1],
                          "-o -MT -D -U -I -include -mllvm -main-file-name -dependency-file "
                          "-dumpdir -split-dwarf-file -split-dwarf-output -target-feature");
}

bool job_has_prefix(const Job *job, const char *prefix) {
  FOR_EACH (word, job)
    if (string_starts_with(*word, prefix))
      return true;
  return false;
}

size_t job_codegen_action(const Job *job) {
  // A ThinLTO back end compiles what was instrumented on its way in.
  if (job->count < 2 || !string_is_one_of(job->items[1], "-cc1 -fc1") ||
      job_has_prefix(job, "-fthinlto-index="))
    return 0;
  // The last action counts, and -Xclang can add one.
  for (size_t i = job->count; i-- > 2;) {
    if (job_is_value(job, i))
      continue;
    if (string_is_one_of(job->items[i], "-emit-obj -S -emit-llvm -emit-llvm-bc"))
      return i;
    if (string_is_one_of(job->items[i], "-E -fsyntax-only -emit-pch -ast-dump -ast-print"))
      break;
  }
  return 0;
}

bool job_is_fortran(const Job *job) {
  return job->count > 1 && string_equals(job->items[1], "-fc1");
}

bool job_is_elf_link(const Job *job) {
  return strings_contain(job, "--eh-frame-hdr") && !strings_contain(job, "-r");
}

void job_print(const Job *job) {
  FOR_EACH (word, job)
    fprintf(stderr, word == job->items || strpbrk(*word, " \"") ? " \"%s\"" : " %s", *word);
  fputc('\n', stderr);
}
