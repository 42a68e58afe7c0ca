// Brings other tools' levels and spans onto the timeline of a trace. Without one, they keep their
// own.
#ifndef REPORT_PASSES_TRACKS_H
#define REPORT_PASSES_TRACKS_H

#include "report/model/results.h"

void tracks_gather(Report *report);

#endif
