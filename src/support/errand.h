// Work done by a forked copy of the process, while the original goes on. Unlike a thread, the copy
// may use data that is not safe to share, and may crash without harm.
#ifndef SUPPORT_ERRAND_H
#define SUPPORT_ERRAND_H

#include "support/text.h"

#include <sys/types.h>

// A zeroed Errand was never started.
typedef struct {
  pid_t child;
  int descriptor;
} Errand;

// Starts nothing if there is no second CPU to gain from, or no room for the copy.
Errand errand_start(Text (*work)(void *context), void *context);
// Waits for the answer. If there is none, the caller must do the work itself.
bool errand_collect(Errand errand, Text *answer);

#endif
