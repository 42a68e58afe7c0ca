// What the user asked for, in configs, runtimes or a tool; and what that comes to for one module.
#ifndef RECIPE_RECIPE_H
#define RECIPE_RECIPE_H

#include "catalog/tools.h"
#include "link/runtime.h"

typedef struct {
  Strings config_paths, runtime_paths;
  const Tool *tool;
  // For runtimes that are sources. Null means our LLVM's clang.
  const char *compiler;
  // Empty if the config is to be read off the runtime.
  Configs configs;
} Recipe;

// Reads the configs. Problems are fatal.
void recipe_read(Recipe *recipe);
void recipe_finish(Recipe *recipe);

typedef struct {
  Configs configs;
  Runtime runtime;
  // The config that was read off the runtime, if any.
  Config *inferred;
} Preparation;

// Loads the runtimes for the module, and checks them. A module that no config applies to gets
// none, unless it must call post_module for GPU code.
Preparation recipe_prepare(const Recipe *recipe, LLVMModuleRef module, bool hosts_gpu_code);
void preparation_finish(Preparation *preparation);

// The path of the shipped bitcode called `name`, for the module's target. The caller frees it.
char *shipped_runtime(const char *name, LLVMModuleRef module);

#endif
