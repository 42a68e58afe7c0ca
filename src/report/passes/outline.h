// The order of the lines in each function, and of its closures. An edit changes the numbers
// of lines, and the compiler's numbers of closures, but seldom these positions.
#ifndef REPORT_PASSES_OUTLINE_H
#define REPORT_PASSES_OUTLINE_H

#include "report/passes/names.h"

typedef struct {
  Names *names;
  // The lines of each function, and the first lines of each function's closures.
  Pool lines, closures;
} Outline;

// The number `index`, from 0, of `count`.
typedef struct {
  size_t index, count;
} Position;

Outline outline_of(const Results *results, Names *names);
// The first line that the profile has of the place's function, or 0.
uint32_t outline_first_line(const Outline *outline, const Location *place);
// The place's position among the lines of its function.
Position outline_line(const Outline *outline, const Location *place);
// The name of its function without the numbers of closures. Null if it is no closure.
const char *outline_family(const Outline *outline, const Location *place);
// The function's position among the closures of that family.
Position outline_closure(const Outline *outline, const Location *place);
void outline_finish(Outline *outline);

#endif
