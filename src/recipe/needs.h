// What the runtimes for a target need from the compiler.
#ifndef RECIPE_NEEDS_H
#define RECIPE_NEEDS_H

#include "abi/shape.h"
#include "recipe/recipe.h"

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
