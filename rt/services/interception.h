// Makes the whole process call a function of ours in the place of a library's. As for allocators,
// we define no symbol: the definition's address is replaced, and so are the copies that the loader
// has made of it. Nothing undoes that, so only code that is never unloaded may do it.
#ifndef RT_SERVICES_INTERCEPTION_H
#define RT_SERVICES_INTERCEPTION_H

#include "core/entry.h"
#include "services/state.h"

typedef struct __instrumentor_interceptor Interceptor;

// These call the loader, and so must not have the process's lock.

// The list ends with a null name. What no loaded library defines keeps a `real` of null.
void interception_install(const Interceptor *list);
// The address of a library's function, or null.
void *interception_look_up(const char *name);
// The address of a function that the executable exports, as a sanitizer's; or 0.
uintptr_t interception_find_in_executable(const char *name);

// For the interceptors of the copy's tools. What is not intercepted gets a caution.
void interception_start(const Copy *copy);
void interception_end(const Copy *copy);

#endif
