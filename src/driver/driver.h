// The compiler wrapper. It asks clang which jobs it would run, and runs them itself, with each
// compilation cut in three: to bitcode, through the rewriter, and on to its real output.
#ifndef DRIVER_DRIVER_H
#define DRIVER_DRIVER_H

#include "recipe/recipe.h"

typedef struct {
  // Its configs are read only if something is compiled or linked.
  Recipe *recipe;
  const char *compiler;
  const Strings *arguments;
  // Instrument before optimisation.
  bool is_early;
} Driver;

// Returns the exit status.
int driver_run(const Driver *driver);

#endif
