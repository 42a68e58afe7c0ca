// The parts that the kit adds beside the tools that were asked for.
#ifndef RECIPE_COMPANIONS_H
#define RECIPE_COMPANIONS_H

#include "recipe/preparer.h"

// These go before the tool's own part, so that their hooks enclose its.
void companions_add_before(Preparer *preparer, const Part *part);
// This follows that part, so that an atomic's own access comes before its release.
void companions_add_after(Preparer *preparer, const Part *part);
// Those that serve all of the module's tools, which must have their parts by now.
void companions_add_shared(Preparer *preparer);

bool part_is_device_tool(const Part *part);

#endif
