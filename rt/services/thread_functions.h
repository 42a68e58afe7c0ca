// Intercepts the C library's functions for threads, locks and descriptors, whoever calls them, and
// tells the tools of the executable what they acquire and release.
#ifndef RT_SERVICES_THREAD_FUNCTIONS_H
#define RT_SERVICES_THREAD_FUNCTIONS_H

#include "services/state.h"

// It calls the loader, and so must not have the process's lock.
void thread_functions_start(const Copy *copy);
void thread_functions_end_thread(const Process *process);

#endif
