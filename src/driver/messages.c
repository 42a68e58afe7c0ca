#include "driver/messages.h"

#include "support/process.h"

#include <stdio.h>

// From "error: " or "warning: " on; or null.
static const char *message_in(const char *line) {
  const char *error = strstr(line, "error: "), *warning = strstr(line, "warning: ");
  return error && (!warning || error < warning) ? error : warning;
}

// Each of the plain compiler's lines serves once.
static char *take_placed(Strings *lines, const char *message) {
  FOR_EACH (line, lines)
    if (message && message_in(*line) && string_equals(message_in(*line), message)) {
      char *placed = *line;
      *line = string_copy("");
      return placed;
    }
  return NULL;
}

void messages_print_placed(const Text *said, const Job *plain) {
  Text plainly_said = {0};
  if (message_in(text_string(said)))
    process_run(plain, &plainly_said);
  Strings lines = strings_split(text_string(said), "\n"),
          plain_lines = strings_split(text_string(&plainly_said), "\n");
  FOR_EACH (line, &lines) {
    char *placed = take_placed(&plain_lines, message_in(*line));
    fprintf(stderr, "%s\n", placed ? placed : *line);
    free(placed);
  }
  strings_finish(&lines);
  strings_finish(&plain_lines);
  text_finish(&plainly_said);
}
