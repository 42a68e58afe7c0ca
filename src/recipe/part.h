// One runtime and the configs that call it. A tool that needs the call stack has a second part for
// that, its companion. Hooks that are left to the final link have a part with no runtime.
#ifndef RECIPE_PART_H
#define RECIPE_PART_H

#include "link/declarations.h"
#include "recipe/groups.h"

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

// Takes over the runtime. The seed tells apart the companions of different tools.
Part part_of(Runtime runtime, uint64_t seed);
void part_finish(Part *part);
bool part_is_shipped(const Part *part);
// Reads a config off the runtime's hooks.
void part_infer_config(Part *part, const Configs *narrowings);
// `position` is that among the recipe's configs.
void part_add_config(Part *part, const Config *given, size_t position);

#endif
