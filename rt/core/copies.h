// The copies of the core in one process: finding the others, and telling each of a thread's end.
#ifndef RT_CORE_COPIES_H
#define RT_CORE_COPIES_H

#include "core/threads.h"

// The process's record, from another executable or library that is running, or null.
Process *copies_find_process(void);
// Whether the calling code is.
bool copies_is_in_executable(void);
// Asks to be told when the calling thread ends. It calls the C library, so it needs no lock.
void copy_watch_thread(const Copy *copy);
// For tss_create.
void copy_on_thread_end(void *round);
// Tells the tools that the calling thread ends. It takes the lock.
void copies_tell_of_thread_end(Process *process, Thread *thread);

#endif
