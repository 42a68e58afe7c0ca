// The commands that `clang -###` lists.
#ifndef DRIVER_JOBS_H
#define DRIVER_JOBS_H

#include "support/text.h"

// A program and its arguments.
typedef Strings Job;

typedef struct {
  VECTOR(Job) jobs;
  // What the driver said besides: its version and target, and its warnings.
  Text banner, diagnostics;
  char *triple;
  // The major version; 0 if it did not call itself clang or flang.
  unsigned version;
} JobList;

JobList job_list_parse(const char *output);
void job_list_finish(JobList *list);

// The word after `option`, or null.
const char *job_value(const Job *job, const char *option);
// Whether the word at `position` is a user's text, whatever it may look like.
bool job_is_value(const Job *job, size_t position);
bool job_has_prefix(const Job *job, const char *prefix);
// The position of the option that asks a front-end job to generate code, or 0.
size_t job_codegen_action(const Job *job);
// Whether it is flang's front end.
bool job_is_fortran(const Job *job);
bool job_is_elf_link(const Job *job);
// As -v shows it.
void job_print(const Job *job);

#endif
