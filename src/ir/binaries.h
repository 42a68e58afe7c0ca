// What an ELF file says of itself.
#ifndef IR_BINARIES_H
#define IR_BINARIES_H

#include "support/map.h"

#include <stdbool.h>

// What results know it by: its build id, or else its size and time. The caller frees it. Null if
// there is no such file.
char *binary_identity(const char *path, bool ignores_build_id);
// The path of the program that loads it, for the caller to free. Null if it is static, or no ELF
// file.
char *binary_interpreter(const char *path);

typedef void FunctionVisitor(const char *symbol, uint64_t address, void *context);
// These two are of the functions that it defines. There are none if it is stripped.
void binary_visit_functions(const char *path, FunctionVisitor *visit, void *context);
StringMap binary_defined_functions(const char *path);

#endif
