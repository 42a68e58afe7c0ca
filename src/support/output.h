// Writes files so that a failure leaves the existing ones as they were.
#ifndef SUPPORT_OUTPUT_H
#define SUPPORT_OUTPUT_H

#include "support/text.h"

// Whether `path` means stdout: it is null or "-".
bool output_is_stdout(const char *path);

// Writes to a temporary beside the file that `path` leads to. What cannot be replaced by renaming
// (stdout, a device, a FIFO) is written at once. Failure is fatal.
void output_stage(const char *path, const void *bytes, size_t length);
// Puts every staged file in place.
void output_commit(void);
// Stages one text and commits.
void output_write(const char *path, const Text *text);

// An output that is written as it is made, and put in place when it is closed.
typedef struct {
  // What has not been written yet.
  Text text;
  const char *name;
  int descriptor;
} Sink;

Sink sink_open(const char *path);
// All stays in its text. It is not closed.
Sink sink_in_memory(void);
// Writes the text, if there is much of it. If nobody reads it any more, the program ends in
// silence.
void sink_drain(Sink *sink);
void sink_close(Sink *sink);

// Replaces a regular file in one step. Returns 0 or an errno.
int output_try_replace(const char *path, const Text *text);

#endif
