// Finds the files that come with the program: in its build folder, or wherever it was installed or
// moved to. The results are the caller's to free, and a missing file is a fatal error.
#ifndef SUPPORT_INSTALLATION_H
#define SUPPORT_INSTALLATION_H

// The folder that holds instrumentor/runtime.h.
char *installation_program(void);
char *installation_include_folder(void);
char *installation_runtime_file(const char *name);
// A program of the LLVM that we were built with, such as "clang".
char *installation_llvm_program(const char *name);

#endif
