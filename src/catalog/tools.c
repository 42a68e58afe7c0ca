#include "catalog/tools.h"

#include "support/text.h"

static const Tool tools[] = {
    {.name = "profile"},
    {.name = "trace"},
    {.name = "coverage", .runs_on_gpu = true, .prefers_early_stage = true},
    {.name = "memory", .runs_on_gpu = true},
    {.name = "flops", .runs_on_gpu = true},
};

const Tool *tool_find(const char *name) {
  FOR_EACH_IN_ARRAY (tool, tools)
    if (string_equals(tool->name, name))
      return tool;
  return NULL;
}
