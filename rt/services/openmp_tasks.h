// A thread of OpenMP that waits runs tasks meanwhile. Their time is no part of the wait.
#ifndef RT_SERVICES_OPENMP_TASKS_H
#define RT_SERVICES_OPENMP_TASKS_H

#include "services/ompt.h"

enum { MOST_OPENMP_TOOLS = 8 };

// Callbacks of OMPT.
void tasks_wait(int kind, int scope, OmptData *parallel, OmptData *task, const void *code);
void tasks_schedule(OmptData *prior, int status, OmptData *next);
// The calling thread is one of those that the library keeps for `target nowait`. It is idle unless
// it runs a task.
void tasks_become_helper(void);

#endif
