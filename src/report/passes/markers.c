#include "report/passes/markers.h"

#include "support/diagnostic.h"

static const struct {
  // As in LCOV_EXCL_BR_START.
  const char *infix;
  Exclusion exclusion;
} kinds[] = {{"", EXCLUDES_LINE}, {"BR_", EXCLUDES_BRANCHES}};

typedef struct {
  const char *path;
  Markers markers;
  // For each kind: the line of the start that is open, or 0.
  unsigned starts[COUNT_OF(kinds)];
} Scanner;

static void warn_of_open_start(const Scanner *scanner, size_t kind) {
  if (scanner->starts[kind])
    diagnose(SEVERITY_WARNING,
             "%s:%u: this EXCL_%sSTART is never closed, and so excludes nothing\n"
             "End its lines with LCOV_EXCL_%sSTOP.",
             scanner->path, scanner->starts[kind], kinds[kind].infix, kinds[kind].infix);
}

// As in lcov and gcovr, the line of the start is excluded, and that of the stop is not.
static void stop(Scanner *scanner, size_t kind) {
  size_t last = scanner->markers.count;
  if (!scanner->starts[kind])
    diagnose(SEVERITY_WARNING, "%s:%zu: this EXCL_%sSTOP has no start", scanner->path, last,
             kinds[kind].infix);
  for (size_t line = scanner->starts[kind]; line && line < last; line++)
    scanner->markers.items[line - 1] |= kinds[kind].exclusion;
  scanner->starts[kind] = 0;
}

// `word` is what follows "_EXCL_".
static void take_marker(Scanner *scanner, const char *word) {
  size_t kind = string_starts_with(word, kinds[1].infix);
  word += strlen(kinds[kind].infix);
  if (string_starts_with(word, "LINE")) {
    *vector_last(&scanner->markers) |= kinds[kind].exclusion;
  } else if (string_starts_with(word, "START")) {
    warn_of_open_start(scanner, kind);
    scanner->starts[kind] = (unsigned)scanner->markers.count;
  } else if (string_starts_with(word, "STOP")) {
    stop(scanner, kind);
  }
}

static bool follows(const char *line, const char *position, const char *word) {
  if ((size_t)(position - line) < strlen(word))
    return false;
  const char *start = position - strlen(word);
  return string_starts_with(start, word) && (start == line || start[-1] != '_');
}

Markers markers_find(const char *path, Text *source) {
  static const char middle[] = "_EXCL_";
  Scanner scanner = {.path = path};
  TextLines lines = text_lines_of(source);
  for (const char *line; (line = text_lines_next(&lines));) {
    vector_push(&scanner.markers, 0);
    for (const char *found = line; (found = strstr(found, middle)); found++)
      if (follows(line, found, "LCOV") || follows(line, found, "GCOVR") ||
          follows(line, found, "GCOV"))
        take_marker(&scanner, found + strlen(middle));
  }
  for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
    warn_of_open_start(&scanner, kind);
  return scanner.markers;
}
