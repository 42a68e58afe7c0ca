// The runtime files that a recipe names, by an option or in a config.
#ifndef RECIPE_FILES_H
#define RECIPE_FILES_H

#include "recipe/groups.h"
#include "recipe/recipe.h"

typedef struct {
  // A shipped tool's name, or a path as it was written.
  const char *name;
  bool is_tool;
  // The config that names it, if any.
  const Config *config;
  // Null until it is loaded, and if the module has no use for it.
  RuntimeFile *file;
} Source;

typedef VECTOR(Source) Sources;

// The list is the same for every module.
Sources sources_list(const Recipe *recipe);
// Loads those that something may apply to the module with. The files are the caller's to free.
RuntimeFiles sources_load(Sources *sources, const Recipe *recipe, LLVMModuleRef module,
                          bool hosts_gpu_code, Strings *dependencies);
bool sources_named_by(const Sources *sources, const RuntimeFile *file, const Config *config);
size_t sources_position(const Sources *sources, const RuntimeFile *file);
void sources_finish(Sources *sources);

// The number of values that a config's `slot` can have.
size_t recipe_slot_count(const Recipe *recipe);

#endif
