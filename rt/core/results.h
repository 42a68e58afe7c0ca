// The result files of this process. All of this needs the process's lock.
#ifndef RT_CORE_RESULTS_H
#define RT_CORE_RESULTS_H

#include "core/process.h"

// Whether some other process has written the result of this name.
bool results_are_foreign(Process *process, const Tool *tool, const char *stem);
// Removes such a result now, so that it is not left beside our store if we are killed.
void results_remove_foreign(Process *process, const Tool *tool, const char *stem);
// Writes each tool's result, in the place of what this store has given it before. Returns whether
// all were written.
bool results_write(Process *process);
void results_remove_store(Process *process);

#endif
