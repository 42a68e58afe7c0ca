// The records that come from a module's counters and its count table.
#ifndef ABI_RESULT_COUNTS_H
#define ABI_RESULT_COUNTS_H

#include "abi/result_text.h"

void result_write_counts(ResultWriter *writer, const Columns *columns, const StoreModule *module);

#endif
