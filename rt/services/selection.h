// Which functions INSTRUMENTOR_SELECTED_REGIONS names.
#ifndef RT_SERVICES_SELECTION_H
#define RT_SERVICES_SELECTION_H

#include <stdbool.h>

// `name` is demangled. An empty list selects every function.
bool selection_has(const char *list, const char *name);

#endif
