// Rows and findings as JSON, which the json format and the page share.
#ifndef REPORT_FORMATS_JSON_ROWS_H
#define REPORT_FORMATS_JSON_ROWS_H

#include "report/passes/names.h"
#include "report/passes/tables.h"

// These two write members, for an object that is open. With no `names`, there is no short name.
void json_write_place(JsonWriter *json, const Layout *layout, Names *names, const Location *place,
                      const Owner *owner, unsigned parts);
void json_write_values(JsonWriter *json, const Layout *layout, const uint64_t *values,
                       MetricSet present, MetricSet wanted);

void json_write_table(JsonWriter *json, const char *key, const Results *results, Names *names,
                      const Table *table);
// All that the report is to have, each under its name.
void json_write_tables(JsonWriter *json, const Results *results, Names *names);
// Findings, the holders of locks, and traffic.
void json_write_lists(JsonWriter *json, const Results *results, Names *names);

#endif
