// The compiler wrapper. It asks clang which jobs it would run, and runs them itself, with each
// compilation cut in three: to bitcode, through the rewriter, and on to its real output.
#ifndef DRIVER_DRIVER_H
#define DRIVER_DRIVER_H

#include "recipe/parts.h"

typedef struct {
  // Its configs are read only if something is compiled or linked.
  Recipe *recipe;
  const char *compiler;
  bool is_fortran;
  // Response files are expanded already.
  const Strings *arguments;
  // With STAGE_ANY, each runtime is applied at the stage that it asks for.
  Stage stage;
} Driver;

// Returns the exit status.
int driver_run(const Driver *driver);

#endif
