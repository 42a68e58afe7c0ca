// The events of a timeline, in the Trace Event Format.
#ifndef ABI_RESULT_TIMELINE_H
#define ABI_RESULT_TIMELINE_H

#include "abi/result_text.h"

void result_write_timeline(ResultWriter *writer, const StoreTrack *track);
// Only if the track has lost calls.
void result_write_loss(ResultWriter *writer, const StoreTrack *track);
// An event as the store or its stream has it.
void result_write_stored_event(ResultWriter *writer, uint32_t pid, StoreEvent event);

// These always write text.
void result_put_event(ResultWriter *writer, const ResultEvent *event);
// Gives the event's process or thread a name. `what` is "process_name" or "thread_name".
void result_put_name(ResultWriter *writer, const char *what, const char *name,
                     const ResultEvent *event);

#endif
