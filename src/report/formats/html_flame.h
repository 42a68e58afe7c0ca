// The data of the page's flame graph.
#ifndef REPORT_FORMATS_HTML_FLAME_H
#define REPORT_FORMATS_HTML_FLAME_H

#include "report/model/results.h"

// The weights that the page lets its reader choose from.
typedef struct {
  MetricSet items[MOST_METRICS + 1];
  size_t count;
} Weights;

void html_write_flame(JsonWriter *json, const Results *results, const Weights *weights);

#endif
