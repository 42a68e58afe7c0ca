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
// All that is compiled for the host from now on uses it.
void compile_use_sysroot(const char *folder);
// The start of any command for that target.
Strings compile_command(const Target *target, const char *compiler);
// Runs the command, unless the cache has its output. Returns that, or nothing if it fails.
Text compile_cached(Strings *command, const char *source, Strings *dependencies);
// A file that is supplied under this name is taken as the source's bitcode. The caller frees it.
char *compiled_name(const char *path, const char *triple);
// Adds the source and its headers to `dependencies`.
Text compile_runtime(const char *path, const Target *target, const RuntimeBuild *build,
                     Strings *dependencies);

#endif
