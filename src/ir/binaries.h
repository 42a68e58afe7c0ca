// What an ELF file says of itself.
#ifndef IR_BINARIES_H
#define IR_BINARIES_H

#include "support/map.h"

// In hexadecimal, for the caller to free. Null if it has none, or is no such file.
char *binary_build_id(const char *path);
// The names of the functions that it defines. There are none if it is stripped.
StringMap binary_defined_functions(const char *path);

#endif
