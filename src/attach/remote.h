// Starts and stops the recording in a running program. Every failure is fatal.
#ifndef ATTACH_REMOTE_H
#define ATTACH_REMOTE_H

#include "support/text.h"

#include <sys/types.h>

void remote_start(pid_t pid);
// Appends the path of each file that was written, as a line.
void remote_stop(pid_t pid, Text *paths);

#endif
