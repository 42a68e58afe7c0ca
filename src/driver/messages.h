// The code generator gets bitcode, in which a place is an offset into a source that it lacks.
#ifndef DRIVER_MESSAGES_H
#define DRIVER_MESSAGES_H

#include "driver/jobs.h"

// Prints what it said. `plain` compiles the source without instrumentation, and is run to learn the
// places of any warnings and errors.
void messages_print_placed(const Text *said, const Job *plain);

#endif
