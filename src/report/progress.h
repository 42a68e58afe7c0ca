// A line on a terminal's stderr that shows long work to be going on.
#ifndef REPORT_PROGRESS_H
#define REPORT_PROGRESS_H

#include "support/text.h"

// Says what is being done from now on.
PRINTF_LIKE(1) void progress_begin(const char *format, ...);
// One more record or event has been dealt with.
void progress_step(void);
// Takes the line away, before anything else is printed.
void progress_hide(void);

#endif
