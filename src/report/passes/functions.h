// The instrumented functions of a profile, whose calls were counted. A frame from the stack must
// get the very same name, file and line, or its time and its calls would be two rows.
#ifndef REPORT_PASSES_FUNCTIONS_H
#define REPORT_PASSES_FUNCTIONS_H

#include "report/model/profile.h"

typedef struct {
  // From names to their Locations.
  Map by_name;
  VECTOR(Locations *) lists;
} Functions;

Functions functions_of(const Profile *profile);
// Null if there is none. `file` and `line` are where it seems to be defined, or empty and 0. An
// inlined function may be a namesake that has no code of its own, so its file must agree.
const Location *functions_find(const Functions *functions, const char *name, const char *file,
                               uint32_t line, bool is_inlined);
void functions_finish(Functions *functions);

#endif
