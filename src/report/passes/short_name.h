#ifndef REPORT_PASSES_SHORT_NAME_H
#define REPORT_PASSES_SHORT_NAME_H

#include <stdbool.h>
#include <stdint.h>

// Which of a name's bracketed parts are to stay, a bit for each from the left; and how many levels
// of template arguments they keep.
typedef struct {
  uint32_t parts;
  unsigned depth;
} NameDetail;

// The same as the function below, but with those parts.
char *short_name_with(const char *name, NameDetail detail);

// A function's name as a programmer would say it: std::map::insert, with no types; Fortran's
// demangled; Rust's without its hash. The result is the caller's to free.
static inline char *short_name(const char *name) {
  return short_name_with(name, (NameDetail){0});
}

// Whether both can name one function. Debug info may have only the last part of a name.
bool names_agree(const char *left, const char *right);

#endif
