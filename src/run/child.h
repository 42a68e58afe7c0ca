// Runs the user's command as if it had been started in our place.
#ifndef RUN_CHILD_H
#define RUN_CHILD_H

#include "run/signals.h"
#include "support/text.h"

// The file that a shell would run for this name, for the caller to free. If there is none, the
// program ends as a shell would.
char *child_find_program(const char *name);
// `settings` are NAME=VALUE, for its environment. Signals that are sent to us go on to it. Unless
// we keep the streams, all that we have inherited but stderr is its alone from then on.
Ending child_run(const Strings *command, const Strings *settings, bool keeps_streams);
// Runs `work` in a copy of this process, so that no error or crash of it ends this one. It returns
// the copy's exit status.
Ending child_do(int (*work)(void *context), void *context);
// Returns the exit status of a child, or dies of the signal that has killed it.
int child_pass_on_ending(int status);
// As a shell would take it. The result is the caller's to free.
char *child_quote_command(const Strings *command);

#endif
