// The files that the operands of a report stand for.
#ifndef REPORT_READ_INPUT_LIST_H
#define REPORT_READ_INPUT_LIST_H

#include "report/run_folder.h"

typedef struct {
  char *path;
  // Which run of `instrumentor run` has left it, from 1; or 0.
  unsigned run;
  // It was found in a folder, and so its process may have ended since.
  bool is_listed;
  // What came through a pipe is kept in this file. Null until then.
  char *copy_path;
  bool is_damaged;
} Input;

typedef struct {
  VECTOR(Input) files;
  // The paths of the files that hold the names and lines of runs.
  Strings symbol_paths;
  unsigned run_count;
  // Some operand is a run that was repeated.
  bool has_repeats;
  // The note of the last operand which is a run. Its command is null if none is.
  RunNote note;
} InputList;

// In folders, the files of `passed_over` do not count. A folder with no results is fatal.
InputList input_list_make(const Strings *paths, const Strings *passed_over);
void input_list_finish(InputList *list);
// The folder itself, not those of its repeats.
bool folder_has_results(const char *path, const Strings *passed_over);

// In the folder or its repeats, as the files' names tell.
bool run_has_results_of(const char *folder, const char *tool);

#endif
