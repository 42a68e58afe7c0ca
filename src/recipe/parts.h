// What a recipe comes to for one module: a list of parts, none of which knows of the others.
#ifndef RECIPE_PARTS_H
#define RECIPE_PARTS_H

#include "recipe/preparer.h"

// Loads the runtimes for the module, and checks them. Problems are fatal.
Preparation recipe_prepare(const Recipe *recipe, LLVMModuleRef module, Occasion occasion);

#endif
