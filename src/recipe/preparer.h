// The parts for one module, while they are made.
#ifndef RECIPE_PREPARER_H
#define RECIPE_PREPARER_H

#include "recipe/files.h"
#include "recipe/part.h"
#include "recipe/recipe.h"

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

typedef struct {
  const Recipe *recipe;
  LLVMModuleRef module;
  Occasion occasion;
  Sources sources;
  Preparation *result;
} Preparer;

void preparation_finish(Preparation *preparation);

// Completes the part's configs, and checks its runtime against them. Problems are fatal.
void preparer_check(const Preparer *preparer, Part *part);
// Whether the part has work to do in the module.
bool preparer_applies(const Preparer *preparer, const Part *part);
// Whether the module has had the part already. That is fatal unless the occasion skips repeats.
bool preparer_has_had(const Preparer *preparer, const Part *part);

#endif
