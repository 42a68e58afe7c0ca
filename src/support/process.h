// Runs other programs, never through a shell.
#ifndef SUPPORT_PROCESS_H
#define SUPPORT_PROCESS_H

#include "support/text.h"

// Returns the exit status, which after a signal is 128 plus its number. With `captured`, the
// program's stdout and stderr go there and it gets no stdin. Failure to start is fatal.
int process_run(const Strings *command, Text *captured);
// The file `input` is its stdin, and its stderr goes to `messages`.
int process_run_with_input(const Strings *command, const char *input, Text *messages);

#endif
