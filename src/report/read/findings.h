// The findings of results.
#ifndef REPORT_READ_FINDINGS_H
#define REPORT_READ_FINDINGS_H

#include "report/model/results.h"

// The place of a finding or a record. `label` is the key of its label, or null.
Key findings_read_place(Results *results, const Reader *reader, const cJSON *object,
                        const char *label);
void findings_read(Results *results, const Reader *reader, const cJSON *result);
// By their places.
void findings_sort(Results *results);

#endif
