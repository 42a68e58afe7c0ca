// Dependency files in make's syntax, as compilers write them.
#ifndef SUPPORT_DEPFILE_H
#define SUPPORT_DEPFILE_H

#include "support/text.h"

// The prerequisites of the first rule.
Strings depfile_prerequisites(const char *contents);
// Adds `paths` to the first rule, and with `as_phony` an empty rule for each, as -MP does.
Text depfile_extend(const char *contents, const Strings *paths, bool as_phony);

#endif
