// Measurements of the whole process and of the machine's GPUs, for the tracks of a timeline.
#ifndef RT_SERVICES_METERS_H
#define RT_SERVICES_METERS_H

#include "core/process.h"

typedef struct Meters Meters;

// Finds what can be measured. Null if there is no memory.
Meters *meters_open(Process *process);
// Adds a value of each to every timeline. It takes the lock.
void meters_record(Meters *meters);
// `meters` may be null.
void meters_close(Meters *meters);

#endif
