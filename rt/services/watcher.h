// The one thread that the core may start, if the settings ask for what no thread of the program can
// do: to see where the others wait, and to measure the process. None of this may have the lock.
#ifndef RT_SERVICES_WATCHER_H
#define RT_SERVICES_WATCHER_H

#include "core/process.h"

// Starts it on the copy's code, if it is needed and not running.
void watcher_start(const Copy *copy);
// Ends it if it runs the copy's code, which may be about to go.
void watcher_forget_copy(const Copy *copy);
// The thread's function.
int watcher_run(void *context);

#endif
