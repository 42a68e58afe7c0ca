#include "plan/plan.h"

void run_omit(Run *run, const Hook *hook, const char *reason) {
  FOR_EACH (omission, &run->omissions)
    if (omission->reason == reason && omission->hook == hook) {
      omission->count++;
      return;
    }
  vector_push(&run->omissions, (Omission){reason, hook, 1});
}

void plan_finish(Plan *plan) {
  map_finish(&plan->updates);
  map_finish(&plan->access_rule_positions);
  vector_finish(&plan->access_rules);
  FOR_EACH (run, &plan->runs) {
    vector_finish(&run->events);
    vector_finish(&run->functions);
    vector_finish(&run->records);
    vector_finish(&run->callers);
    map_finish(&run->caller_positions);
    vector_finish(&run->lines);
    vector_finish(&run->stretches);
    string_map_finish(&run->branch_counts);
    vector_finish(&run->omissions);
    free(run->site_table);
  }
  vector_finish(&plan->runs);
  FOR_EACH (loops, &plan->loops) {
    loops_finish(*loops);
    free(*loops);
  }
  vector_finish(&plan->loops);
  vector_finish(&plan->deferred_ifuncs);
  vector_finish(&plan->unsafe_resolvers);
  objects_finish(&plan->objects);
  variables_finish(&plan->variables);
  made_up_finish(&plan->made_up);
  libraries_finish(&plan->libraries);
  locator_finish(&plan->locator);
  Map *maps[] = {&plan->forced_functions,
                 &plan->exempt_functions,
                 &plan->run_by_loader,
                 &plan->loops_by_function,
                 &plan->loops_by_header,
                 &plan->swifterror_values,
                 &plan->allocas_after_stack_save,
                 &plan->pins};
  FOR_EACH_IN_ARRAY (map, maps)
    map_finish(*map);
}

bool plan_has_tools(const Plan *plan) {
  FOR_EACH (run, &plan->runs)
    if (run->config->has_kit_word)
      return true;
  return false;
}
