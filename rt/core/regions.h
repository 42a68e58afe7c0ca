// Which functions INSTRUMENTOR_SELECTED_REGIONS names.
#ifndef RT_CORE_REGIONS_H
#define RT_CORE_REGIONS_H

#include <stdbool.h>

// `name` is demangled. Without the setting, every function is selected.
bool regions_select(const char *name);
void regions_warn_if_none_ran(void);

#endif
