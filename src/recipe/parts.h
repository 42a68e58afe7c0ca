// What a recipe comes to for one module: a list of parts, none of which knows of the others.
#ifndef RECIPE_PARTS_H
#define RECIPE_PARTS_H

#include "link/declarations.h"
#include "recipe/groups.h"
#include "recipe/recipe.h"

// One runtime and the configs that call it. A tool that needs the call stack has a second part for
// that, its companion. Hooks that are left to the final link have a part with no runtime.
typedef struct {
  Runtime runtime;
  Declarations declared;
  Configs configs;
  // Tells the runtime from all others. The suffix makes the names of its hooks its own.
  uint64_t fingerprint;
  char *suffix;
  // The kit has added it. One that follows calls also has the suffix of its tool.
  bool is_companion;
  char *tool_suffix;
} Part;

// Whether it is a tool on the kit, which is yet to be linked in.
static inline bool part_is_tool(const Part *part) {
  return part->declared.name && part->runtime.module;
}

typedef struct {
  VECTOR(Part) parts;
  // One of them may count in the GPU code of the same source.
  bool has_tool_for_gpu;
  RuntimeFiles files;
  // Every file that the parts were made from.
  Strings dependencies;
} Preparation;

typedef struct {
  // What messages call the module.
  const char *name;
  // Only the parts for this stage are wanted.
  Stage stage;
  // It has GPU code, whose data must come back even if none of its own code is instrumented.
  bool hosts_gpu_code;
  // What the module has had already is left out, where it would otherwise be an error.
  bool skips_repeats;
} Occasion;

// Loads the runtimes for the module, and checks them. Problems are fatal.
Preparation recipe_prepare(const Recipe *recipe, LLVMModuleRef module, Occasion occasion);
void preparation_finish(Preparation *preparation);

// What the runtimes for a target need from the compiler.
typedef struct {
  // A bit for each Stage to instrument at.
  unsigned stages;
  // One at the mid stage has hooks on the lifetimes of variables.
  bool wants_scopes;
  // One has INSTRUMENTOR_COVERAGE.
  bool has_coverage;
  // The services that any of the tools uses, as in ToolShape.
  unsigned services;
} Needs;

// Results then have addresses, which only the binary can name.
static inline bool needs_name_code(Needs needs) {
  return needs.services & (USES_STACK | SAMPLES_TIME);
}

Needs recipe_needs(const Recipe *recipe, const char *triple, bool hosts_gpu_code);

#endif
