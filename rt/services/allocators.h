// The functions of allocators, and where the process has them.
#ifndef RT_SERVICES_ALLOCATORS_H
#define RT_SERVICES_ALLOCATORS_H

#include "abi/allocators.h"
#include "core/process.h"
#include "services/ranges.h"

// A row of abi/allocators.h.
const Allocator *allocator_at(unsigned position);

// What redirect.h has found among the loaded files.
typedef struct {
  // The files that have a malloc, each as a whole.
  Ranges allocators;
  bool executable_has_malloc, is_static;
  // dlmopen has loaded files that the loader does not list to us.
  bool has_other_namespace;
  bool has_unloaded_file;
  // A file in which something is not redirected, or "".
  char missed[LONGEST_NAME];
  // A function of mimalloc's that some file uses, and that has no row; or "".
  char unknown_function[sizeof((Allocator){0}.name)];
} Redirection;

#endif
