// Compiles a runtime's source to bitcode, once for any number of modules and processes.
#ifndef LINK_COMPILE_H
#define LINK_COMPILE_H

#include "ir/target.h"

// How the sources of runtimes are to be built.
typedef struct {
  // Null means our LLVM's clang.
  const char *compiler;
  Strings flags;
  // Hooks stay calls, and keep their debug info.
  bool is_for_debugging;
} RuntimeBuild;

bool path_is_source(const char *path);
// Adds the source and its headers to `dependencies`.
Text compile_runtime(const char *path, const Target *target, const RuntimeBuild *build,
                     Strings *dependencies);

#endif
