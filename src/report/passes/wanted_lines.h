// Narrows coverage to the lines that count: by the markers in the source, and by a patch.
#ifndef REPORT_PASSES_WANTED_LINES_H
#define REPORT_PASSES_WANTED_LINES_H

#include "report/model/results.h"

// For merged results of a tool that lists what never ran. It also notes which sources have changed.
void wanted_lines_apply(Results *results);

#endif
