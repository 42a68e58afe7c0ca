// With -fgpu-rdc, clang's old driver makes a file for the link that none of its listed jobs writes.
// So a command that compiles and links becomes one for each source, and a link that clang drives.
#ifndef DRIVER_SEPARATE_SOURCES_H
#define DRIVER_SEPARATE_SOURCES_H

#include "driver/jobs.h"

// Each is a list of the compiler's arguments.
typedef struct {
  VECTOR(Strings) compilations;
  Strings link;
} SeparateCommands;

SeparateCommands separate_commands_of(const Strings *arguments, const JobList *list);
void separate_commands_finish(SeparateCommands *commands);

#endif
