#ifndef REPORT_PASSES_SHORT_NAME_H
#define REPORT_PASSES_SHORT_NAME_H

// A function's name as a programmer would say it: std::map::insert, with no types; Fortran's
// demangled; Rust's without its hash. The result is the caller's to free.
char *short_name(const char *name);

#endif
