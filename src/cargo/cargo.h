// Cargo runs this program again in rustc's place, and has rustc write unoptimised bitcode. Rustc
// runs it once more in the linker's place, and there the bitcode is instrumented. A library can so
// serve a build script as it is, and a program with its hooks.
#ifndef CARGO_CARGO_H
#define CARGO_CARGO_H

#include "support/text.h"

// These variables tell the later runs what the first one was asked. Lists are joined by SEPARATOR.
// The options for `instrumentor cc`.
#define CARGO_OPTIONS "__INSTRUMENTOR_CARGO_OPTIONS"
// Changes with the options and their files. Cargo rebuilds a crate that was built with another.
#define CARGO_DIGEST "__INSTRUMENTOR_CARGO_DIGEST"
// Set if a tool watches allocations.
#define CARGO_WATCHES "__INSTRUMENTOR_CARGO_WATCHES"
// See needs_name_code.
#define CARGO_NAMES_CODE "__INSTRUMENTOR_CARGO_NAMES_CODE"
// Set if a tool has INSTRUMENTOR_COVERAGE.
#define CARGO_COVERS "__INSTRUMENTOR_CARGO_COVERS"
// For one crate: the file of cargo/uncompiled.h. A library has its own beside it, with this
// extension.
#define CARGO_UNCOMPILED "__INSTRUMENTOR_CARGO_UNCOMPILED"
#define UNCOMPILED_EXTENSION ".uncompiled"
// For one crate: the real linker; the level of optimisation; and, if set, that it runs during the
// build.
#define CARGO_LINKER "__INSTRUMENTOR_CARGO_LINKER"
#define CARGO_LEVEL "__INSTRUMENTOR_CARGO_LEVEL"
#define CARGO_IS_PLAIN "__INSTRUMENTOR_CARGO_IS_PLAIN"
#define CARGO_SEPARATOR "\x1f"

// These return the exit status. `words` are rustc and its arguments, or those of the linker.
int cargo_run_rustc(const Strings *words);
int cargo_run_linker(const Strings *words);
// Puts machine code in the place of the bitcode in a static library.
int cargo_finish_library(const char *path);

#endif
