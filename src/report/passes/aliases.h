// llvm-symbolizer names a function after any of the symbols at its address. An empty destructor,
// for one, is an alias of that of its base class. Only a second question gets the debug info's own
// name.
#ifndef REPORT_PASSES_ALIASES_H
#define REPORT_PASSES_ALIASES_H

#include "support/json.h"

// Gives the symbolizer's list of answers for the addresses, with short names or else with symbols.
// The caller deletes it. It is null after a failure.
typedef cJSON *AskSymbolizer(const char *file, const Strings *addresses, bool wants_short_names);

// Renames the outermost frame of each answer that is named after an alias.
void aliases_resolve(cJSON *answers, const char *file, AskSymbolizer *ask);

#endif
