// Puts findings in the order in which they are shown.
#ifndef REPORT_PASSES_FINDINGS_H
#define REPORT_PASSES_FINDINGS_H

#include "report/model/results.h"

// Their frames must have names. One of lost blocks is placed at the innermost line of own code, and
// is merged with those that then read the same. These come first, by their bytes.
void findings_arrange(Results *results);
// The path is innermost first. Of foreign calls between own ones, only the outermost stays.
void path_keep_own_code(const Request *request, Locations *path);

#endif
