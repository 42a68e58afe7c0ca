// What a report is asked to hold, and how.
#ifndef REPORT_MODEL_REQUEST_H
#define REPORT_MODEL_REQUEST_H

#include "support/regex.h"

typedef enum { UNDIVIDED, BY_PROCESS, BY_RANK, BY_THREAD, BY_KERNEL } Division;
// From BY_PROCESS on.
#define DIVISION_NAMES "process rank thread kernel"

typedef VECTOR(Regex *) Regexes;

typedef struct {
  uint32_t number;
  char *text;
} AddedLine;

typedef struct {
  // As the patch has it, perhaps after a prefix such as "b/".
  char *path;
  VECTOR(AddedLine) lines;
  // The patch says that the file differs, but not how.
  bool is_hidden;
} PatchedFile;

// The files to which a patch adds lines.
typedef VECTOR(PatchedFile) Patch;

typedef struct {
  // None for all.
  Strings tools;
  Division division;
  // The most rows of a table; 0 for all.
  size_t top;
  bool shows_tree, shows_callers, has_full_names, has_no_inlines;
  // The key of the column that weighs rows, or null for each tool's own.
  const char *metric;
  // Only paths through a function that matches one of these are wanted, unless there is none.
  Regexes focuses;
  // These move the border of the user's own code, and the flag removes it.
  Regexes included, excluded;
  bool has_all_files;
  // A gate is on the metric, so that must not depend on how the processes have ended.
  bool has_fixed_metric;
  // Each is OLD=NEW, for the start of a path.
  Strings moves;
  // Files and folders that a page may hold, whatever they are.
  Strings embedded;
  // Null unless coverage is to be of its lines only.
  const Patch *patch;
  // Where to keep the names and lines of the code that ran, or null.
  const char *symbols_path;
} Request;

static inline bool request_has_tool(const Request *request, const char *tool) {
  return !request->tools.count || strings_contain(&request->tools, tool);
}

// How many of so many items a list is to show.
static inline size_t request_shown_count(const Request *request, size_t count) {
  return request->top && request->top < count ? request->top : count;
}

static inline bool regexes_match(const Regexes *regexes, const char *subject) {
  FOR_EACH (regex, regexes)
    if (regex_matches(*regex, subject))
      return true;
  return false;
}

#endif
