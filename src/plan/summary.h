// Accounts of a plan, for --stats and --sites. They must be made before it is emitted.
#ifndef PLAN_SUMMARY_H
#define PLAN_SUMMARY_H

#include "plan/plan.h"

enum { SITES_FORMAT_VERSION = 1 };

void summary_append_stats(Text *text, Plan *plan, bool lists_functions);
void summary_append_sites(Text *text, Plan *plan);

#endif
