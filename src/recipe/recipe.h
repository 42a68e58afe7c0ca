// What the user asked for: configs, runtimes and shipped tools.
#ifndef RECIPE_RECIPE_H
#define RECIPE_RECIPE_H

#include "config/config.h"
#include "link/compile.h"

typedef struct {
  Strings config_paths, runtime_paths, tools;
  RuntimeBuild build;
  // The configs that enable hooks.
  Configs configs;
  // The configs that only have options, which narrow every tool and every config that is read off a
  // runtime.
  Configs narrowings;
} Recipe;

// Reads the configs. Problems are fatal.
void recipe_read(Recipe *recipe);
// Whether any config or runtime might instrument GPU code.
bool recipe_may_instrument_gpu(const Recipe *recipe);
// Of its runtimes and configs, without their folders, which each file of a build may spell
// otherwise.
unsigned recipe_hash_of_names(const Recipe *recipe);
void recipe_finish(Recipe *recipe);

#endif
