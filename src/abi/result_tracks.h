// The records that come from what one thread recorded: call paths, sites and timelines.
#ifndef ABI_RESULT_TRACKS_H
#define ABI_RESULT_TRACKS_H

#include "abi/result_text.h"

void result_write_track(ResultWriter *writer, const Columns *columns, const StoreTool *tool,
                        const StoreTrack *track);
// The members "function", "file" and "line", as the first of an object.
void result_write_place(ResultWriter *writer, Ref ref);

#endif
