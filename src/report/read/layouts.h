// The layouts that results have.
#ifndef REPORT_READ_LAYOUTS_H
#define REPORT_READ_LAYOUTS_H

#include "report/model/layout.h"
#include "report/read/reader.h"

// Problems are fatal.
Layout layout_read(const Reader *reader, const cJSON *node);
// A result that was written before results had layouts gets the layout of its tool.
Layout layout_of_result(const Reader *reader, const cJSON *result);

#endif
