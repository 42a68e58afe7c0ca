// What a link needs, so that libraries loaded later share the program's hooks and runtime state.
#ifndef DRIVER_EXPORTS_H
#define DRIVER_EXPORTS_H

#include "driver/jobs.h"
#include "recipe/recipe.h"

// Options for an ELF linker.
Strings exports_for_link(const Recipe *recipe, const char *triple, const Job *link);

#endif
