// The C source of a runtime for a config.
#ifndef GENERATE_STUBS_H
#define GENERATE_STUBS_H

#include "config/config.h"

typedef enum { STUBS_PRINTING, STUBS_EMPTY, STUBS_HEADER } StubsKind;

void stubs_append(Text *text, const Config *config, StubsKind kind);
// Stages the files that runtime_stubs_file asks for, if it is set.
void stubs_stage_requested_files(const Config *config);

#endif
