// The start and the end of watching allocations. None of this may have the process's lock.
#ifndef RT_SERVICES_LISTENERS_H
#define RT_SERVICES_LISTENERS_H

#include "core/process.h"

// For the copy's tools that ask for it.
void listeners_start(const Copy *copy);
// Another copy takes over each of its tools. Or else the tool is told of the lost blocks, and ends.
// After this, no thread comes to the copy's code through an allocator.
void listeners_end(const Copy *copy);

#endif
