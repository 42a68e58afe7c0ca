// Sorts runtime files into those that belong together. Files are one runtime unless they would
// clash, or one is a tool that has nothing to do with the other.
#ifndef RECIPE_GROUPS_H
#define RECIPE_GROUPS_H

#include "link/runtime.h"

typedef VECTOR(RuntimeFile *) RuntimeFiles;
typedef VECTOR(Runtime) Runtimes;

// A file with no hooks, which only helps, goes into each runtime that uses it. `configs` say how
// else hooks can be named.
Runtimes groups_form(const RuntimeFiles *files, const Configs *configs);
// Whether the module defines this name in a way that allows no second definition.
bool module_claims(LLVMModuleRef module, const char *name);

#endif
