// The events in the JSON of a timeline.
#ifndef REPORT_READ_JSON_EVENTS_H
#define REPORT_READ_JSON_EVENTS_H

#include "report/read/builder.h"
#include "report/read/document.h"

void json_read_events(Builder *builder, Document *document, const cJSON *result);

#endif
