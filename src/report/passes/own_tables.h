// Gives the keys of a tool's own rows their texts, and sums the rows in their tables by those.
#ifndef REPORT_PASSES_OWN_TABLES_H
#define REPORT_PASSES_OWN_TABLES_H

#include "report/model/results.h"

// The paths of the keys must have their names.
void own_tables_fill(Results *results);

#endif
