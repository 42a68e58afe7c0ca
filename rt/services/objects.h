// The executables and libraries that are mapped, to say where a sampled instruction lies.
#ifndef RT_SERVICES_OBJECTS_H
#define RT_SERVICES_OBJECTS_H

#include "core/process.h"

// A place of the kind PLACE_OF_SAMPLE, or 0 if the address is in no file. It needs the lock.
Ref objects_place_of(Process *process, uintptr_t address);

#endif
