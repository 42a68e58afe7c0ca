// Compiles a runtime's source to bitcode, once for any number of modules and processes.
#ifndef LINK_COMPILE_H
#define LINK_COMPILE_H

#include "ir/target.h"

bool path_is_source(const char *path);
// Adds the source and its headers to `dependencies`. A null `compiler` is our LLVM's clang.
Text compile_runtime(const char *path, const Target *target, const char *compiler,
                     Strings *dependencies);

#endif
