// The source's types, as debug info describes them. Each is a metadata node as a value, or null.
#ifndef IR_DEBUG_TYPES_H
#define IR_DEBUG_TYPES_H

#include "ir/llvm.h"
#include "support/text.h"

// Null unless it is a pointer or a reference.
LLVMValueRef debug_type_pointee(LLVMValueRef type);
bool debug_type_is_reference(LLVMValueRef type);
// Goes down to the member or element that holds `size` bytes at `offset`, and appends the members'
// names to `path`, with dots between them. A `size` of 0 goes all the way down. What lies outside a
// record is unknown, unless the code is seen to index an array.
LLVMValueRef debug_type_descend(LLVMValueRef type, uint64_t offset, uint64_t size, bool is_indexed,
                                Text *path);
// As a programmer would write it, but with no qualifiers or bounds.
void debug_type_append_name(Text *text, LLVMValueRef type);
// This is slow.
bool debug_type_is_signed(LLVMValueRef type);

#endif
