// Adds what the JSON of a result holds to a report. Problems are fatal.
#ifndef REPORT_READ_JSON_RESULTS_H
#define REPORT_READ_JSON_RESULTS_H

#include "report/read/builder.h"
#include "report/read/document.h"
#include "report/read/reader.h"

// The document is a result, or the report of several.
void json_read_results(Report *report, Document *document);
// Reads the lists, such as the findings, of `object`.
void json_read_lists(Builder *builder, Document *document, const cJSON *object);

#endif
