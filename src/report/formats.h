// The formats of `instrumentor report`.
#ifndef REPORT_FORMATS_H
#define REPORT_FORMATS_H

#include "report/tables.h"
#include "support/json_writer.h"

#define REPORT_FORMATS "text json html folded lcov"

void report_append(Text *text, const Results *results, const char *format);

void report_append_text(Text *text, const Results *results);
void report_append_json(Text *text, const Results *results);
void report_append_html(Text *text, const Results *results);
void report_append_folded(Text *text, const Results *results);
void report_append_lcov(Text *text, const Results *results);

// An array of the table's rows, as objects.
void report_write_rows(JsonWriter *json, const char *key, const Results *results,
                       const Table *table);
// A name in a format that has no escapes: control characters and `reserved` ones become '?'.
void report_append_name(Text *text, const char *name, const char *reserved);

#endif
