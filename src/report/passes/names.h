// The names and paths of one tool's results, as people read them.
#ifndef REPORT_PASSES_NAMES_H
#define REPORT_PASSES_NAMES_H

#include "report/model/results.h"

// What it gives lasts as long as `strings`, in which equal texts are the same pointer.
typedef struct {
  StringMap *strings;
  bool are_full;
  // JSON then has the name that people read too.
  bool are_for_page;
  Map short_names, file_names;
  // From functions whose short name is another's too, to names that tell them apart.
  Map distinct_names;
  // The functions whose names are in more than one file.
  Map namesakes;
  // The folder that holds the program's own sources, with its slash; or "".
  const char *root;
} Names;

// `strings` may be any map.
Names names_of(const Results *results, StringMap *strings);
// They serve only names_file.
Names names_of_files(const Texts *files);
const char *names_short(Names *names, const Location *place);
// Short, but with enough of the rest to tell it from other functions; unless full names are asked
// for.
const char *names_function(Names *names, const Location *place);
// Whether it is a call of a function that has a namesake in another file.
bool names_needs_file(const Names *names, const Location *place);
// The function, with its file if it needs that.
const char *names_title(Names *names, const Location *call);
// As few of its last parts as tell it from the other files.
const char *names_file(const Names *names, const char *path);
// From the root, if it lies there.
const char *names_path(const Names *names, const char *path);
void names_finish(Names *names);

// In a format that has no escapes: control characters and `reserved` ones become '?'.
void text_append_name(Text *text, const char *name, const char *reserved);

#endif
