// Runs rustc once more, for the coverage map that plan/uncompiled.h needs.
#ifndef CARGO_UNCOMPILED_H
#define CARGO_UNCOMPILED_H

#include "support/text.h"

// Writes bitcode with a function that stands for each. `rustc` is the crate's command. If that
// cannot be done, the result is the reason, which the caller frees; else it is null.
char *uncompiled_write(const Strings *rustc, const char *path);

#endif
