// Turns the inlined calls of instrumentor_count and its kin into counters and a count table.
#ifndef COUNT_LOWER_H
#define COUNT_LOWER_H

#include "abi/shape.h"
#include "count/effects.h"
#include "count/kernels.h"
#include "plan/plan.h"

// A tool's symbols in the module. Any may be null.
typedef struct {
  const char *path;
  const ToolShape *shape;
  uint64_t count_key;
  LLVMValueRef count_site, count_lines, descriptor, word;
} CountingTool;

typedef VECTOR(CountingTool) CountingTools;

typedef struct {
  Plan *plan;
  CountingTools tools;
  // From the variables that hold sites to their Run.
  Map site_tables;
  Effects effects;
  // See Access.
  LLVMValueRef anchor;
  // Set by counts_lower, if the code uses a KitCache.
  LLVMValueRef cache;
  // See Placer and KitModule.
  bool is_early, is_mixed;
  // For count/postponed.h: this rewrite may postpone its lookups, or is to complete those of
  // others.
  bool may_postpone, may_postpone_tests, completes;
  // Set by counts_lower.
  bool has_postponed;
  // Empty on the host.
  Kernels kernels;
} Lowering;

// Returns whether it has added code that is to be inlined and cleaned up.
bool counts_lower(Lowering *lowering, CountTable *table);

#endif
