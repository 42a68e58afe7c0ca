// Reads a unified diff, as `git diff` and `diff -u` write it.
#ifndef REPORT_READ_PATCH_H
#define REPORT_READ_PATCH_H

#include "report/model/request.h"

// "-" is stdin. Problems are fatal, and name their line.
Patch patch_read(const char *path);
void patch_finish(Patch *patch);

#endif
