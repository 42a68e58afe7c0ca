// The shipped tools. Each has a config and a runtime of its name in rt/.
#ifndef CATALOG_TOOLS_H
#define CATALOG_TOOLS_H

#include <stdbool.h>

#define TOOL_NAMES "profile trace coverage memory flops"

typedef struct {
  const char *name;
  bool runs_on_gpu;
  // Its counts are about the source, so a compiler wrapper applies it before optimising.
  bool prefers_early_stage;
} Tool;

// Null if there is none of that name.
const Tool *tool_find(const char *name);

#endif
