#ifndef ABI_C_LIBRARY_H
#define ABI_C_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

// Whether the file is the C library or its loader, which start and end every thread.
static inline bool names_c_library(const char *path) {
  static const char starts[][16] = {"libc.so", "libpthread.so", "ld-"};
  const char *name = path;
  for (; *path; path++)
    name = *path == '/' ? path + 1 : name;
  for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
    size_t same = 0;
    while (starts[i][same] && starts[i][same] == name[same])
      same++;
    if (!starts[i][same])
      return true;
  }
  return false;
}

#endif
