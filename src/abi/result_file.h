// A whole result, from a store.
#ifndef ABI_RESULT_FILE_H
#define ABI_RESULT_FILE_H

#include "abi/result_writer.h"

// All up to the first record. The same process and tool always give the same bytes.
void result_write_head(ResultWriter *writer, const ProcessIdentity *process, uint64_t processes,
                       const ToolShape *shape);
// The records and all after them. It ends with a flush.
void result_write_rest(ResultWriter *writer, const StoreTool *tool);

#endif
