// Brings a tool into a program that was not built with it, through the loader.
#ifndef RUN_PRELOAD_H
#define RUN_PRELOAD_H

#include "support/text.h"

// It is fatal if the loader would not preload into the program, unless that has a tool itself.
void preload_check_program(const char *path);
// "LD_PRELOAD=...", with the libraries of those of the tools that have one. The caller frees it.
// Null if none has.
char *preload_setting(const Strings *tools);

#endif
