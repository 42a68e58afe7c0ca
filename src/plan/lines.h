// The source lines that a block's or a call's site lists.
#ifndef PLAN_LINES_H
#define PLAN_LINES_H

#include "plan/facts.h"

// Adds them to the run's lines if need be. Empty for other hooks.
Range lines_of_site(const Site *site);
// For a basic block: see INSTRUMENTOR_SITE_REPEATS_LINES.
bool lines_are_repeated(const Site *site);
// For a basic block: it ends a trip of a loop, and up to its first call it stays on the lines of
// the loop's test, as `i++` does.
bool lines_are_of_loop_test(const Site *site);

#endif
