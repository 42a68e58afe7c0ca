// Fills a plan: chooses the events that hooks will see, and numbers them.
#ifndef PLAN_PLANNER_H
#define PLAN_PLANNER_H

#include "plan/plan.h"

void plan_init(Plan *plan, LLVMModuleRef module, const Family *const *families,
               bool is_collected_by_host);
// Chooses and numbers the events of one more config, which must outlive the plan.
void plan_add_run(Plan *plan, const Config *config);

#endif
