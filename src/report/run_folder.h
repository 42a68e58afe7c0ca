// The folders in which `instrumentor run` keeps results. Such a folder has a note of the command,
// and the names and lines of the code that ran. If the command was repeated, the results are in
// the folders 1, 2 and so on within it.
#ifndef REPORT_RUN_FOLDER_H
#define REPORT_RUN_FOLDER_H

#include "support/text.h"

#include <time.h>

#define RUNS_FOLDER "instrumentor-runs"
#define RUN_NOTE_NAME "instrumentor.run"
#define RUN_SYMBOLS_NAME "instrumentor.symbols"

enum { MOST_REPEATS = 100000 };

typedef struct {
  // As a shell would take it. The note owns it.
  char *command;
  time_t started;
  // 0 if the results are in the folder itself.
  unsigned repeats;
  bool has_failed;
} RunNote;

// False if it is no folder of a run. A damaged note gets a warning, and has no command.
bool run_note_read(const char *folder, RunNote *note);
void run_note_write(const char *folder, const RunNote *note);
// Failure is fatal.
void run_folder_create_at(const char *path);

// These results are the caller's to free.
char *run_folder_of_repeat(const char *folder, unsigned repeat);
// Creates the next in RUNS_FOLDER. Failure is fatal.
char *run_folder_create(void);
// Null if there is none.
char *run_folder_latest(void);
// The one before `folder`, or the latest if that is not one of a series. Null if there is none.
char *run_folder_before(const char *folder);

#endif
