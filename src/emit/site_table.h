// The `struct instrumentor_site` of each event, and its state.
#ifndef EMIT_SITE_TABLE_H
#define EMIT_SITE_TABLE_H

#include "emit/emitter.h"

// The bytes between the states of consecutive sites.
size_t site_state_stride(const Run *run);
// Where in those bytes the state starts.
size_t site_state_offset(const Run *run);

// Constant pointers in address space 0. The tables are made when first asked for.
LLVMValueRef site_table_entry(Emitter *emitter, Run *run, int32_t record);
LLVMValueRef site_table_list(Emitter *emitter, Run *run);

#endif
