// What the functions of libraries are for, by their names.
#ifndef CATALOG_CATEGORIES_H
#define CATALOG_CATEGORIES_H

#include "support/regex.h"

// A zeroed one is ready.
typedef struct {
  VECTOR(Regex *) patterns;
} Categorizer;

// An enum instrumentor_category. `name` is demangled.
int categorize(Categorizer *categorizer, const char *name);
void categorizer_finish(Categorizer *categorizer);

#endif
