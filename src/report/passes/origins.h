// The one rule for what is the user's own code.
#ifndef REPORT_PASSES_ORIGINS_H
#define REPORT_PASSES_ORIGINS_H

#include "report/model/request.h"

// A header of the system or the toolchain, Rust's standard library, or a crate from a registry.
bool file_is_foreign(const char *path);
// The same for a function whose file is not known; and what the compiler has made up.
bool function_is_foreign(const char *name);
// A library that the system's packages have installed.
bool object_is_of_system(const char *path);
bool object_is_library(const char *path);
// Whether the file is own code under the request, if otherwise it would be as `is_own` says.
bool request_owns(const Request *request, const char *path, bool is_own);

#endif
