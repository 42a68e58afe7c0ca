// Ends the program cleanly whatever happens: a crash, an interrupt or a fatal error gives a
// message and status 1, stops the child process, and leaves no temporary file.
#ifndef SUPPORT_GUARD_H
#define SUPPORT_GUARD_H

#include "support/text.h"

#include <sys/types.h>

void guard_install(void);
// After cleaning up, an interrupt then ends the program as it would a compiler: by the signal.
void guard_die_of_interrupts(void);

// Names the file being worked on, which an interrupt reports, and what a crash would mean.
void guard_describe(const char *file, const char *meaning_of_crash);
// Reports what guard_describe was last told, after a failure that is not a signal.
_Noreturn void guard_fail(const char *detail);

// Caps memory and CPU time at generous multiples of an untrusted input's size, until lifted.
void guard_limit_resources(size_t input_size);
void guard_lift_limits(void);

// `path`, a file or a folder, is removed when the program ends, unless it is forgotten first.
void guard_remove_at_exit(const char *path);
void guard_forget(const char *path);
// For a forked copy, which must leave the original's files alone.
void guard_forget_all(void);
// The running child, or 0.
void guard_watch_child(pid_t child);

#endif
