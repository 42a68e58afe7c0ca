// Names the code that would reach the program without being instrumented.
#ifndef DRIVER_ESCAPES_H
#define DRIVER_ESCAPES_H

#include "driver/jobs.h"

// Warns of Fortran that clang hands to another compiler, and of plain bitcode in a link.
void escapes_warn(const JobList *list);

#endif
