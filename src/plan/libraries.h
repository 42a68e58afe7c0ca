// What a call of a function that the module does not define is for.
#ifndef PLAN_LIBRARIES_H
#define PLAN_LIBRARIES_H

#include "catalog/categories.h"
#include "ir/llvm.h"
#include "support/map.h"

// A zeroed one knows nothing yet.
typedef struct {
  Categorizer categorizer;
  // From callees to their categories plus 1.
  Map categories;
} Libraries;

// An enum instrumentor_category.
int libraries_categorize(Libraries *libraries, LLVMValueRef call);
void libraries_finish(Libraries *libraries);

#endif
