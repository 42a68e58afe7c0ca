// Which functions INSTRUMENTOR_SELECTED_REGIONS names.
#ifndef RT_CORE_REGIONS_H
#define RT_CORE_REGIONS_H

#include <stdbool.h>

// `name` is demangled. An empty list selects every function.
bool regions_select(const char *list, const char *name);

#endif
