// Attributes of functions and call sites alike, by name: their numbers vary between versions.
#ifndef IR_ATTRIBUTES_H
#define IR_ATTRIBUTES_H

#include "ir/llvm.h"

#define ON_FUNCTION ((LLVMAttributeIndex)LLVMAttributeFunctionIndex)
#define ON_RESULT ((LLVMAttributeIndex)LLVMAttributeReturnIndex)
#define ON_PARAMETER(position) ((LLVMAttributeIndex)(position) + 1)

typedef VECTOR(LLVMAttributeRef) Attributes;

// 0 if this LLVM has no such attribute.
unsigned attribute_kind(const char *name);

// `holder` is a function or a call. A call also has the attributes of its direct callee.
bool attribute_is_set(LLVMValueRef holder, LLVMAttributeIndex index, const char *name);
void attribute_add(LLVMValueRef holder, LLVMAttributeIndex index, const char *name);
void attribute_remove(LLVMValueRef holder, LLVMAttributeIndex index, const char *name);

// Replaces the contents of `list` with the holder's own attributes.
void attributes_list(LLVMValueRef holder, LLVMAttributeIndex index, Attributes *list);
void attributes_attach(LLVMValueRef holder, LLVMAttributeIndex index, LLVMAttributeRef attribute);
void attributes_detach(LLVMValueRef holder, LLVMAttributeIndex index, LLVMAttributeRef attribute);
// Copies those of the function, the result and every parameter.
void attributes_copy_all(LLVMValueRef from, LLVMValueRef to);
unsigned attributes_parameter_count(LLVMValueRef holder);

// The value of a function's string attribute, or null.
const char *attribute_string(LLVMValueRef function, const char *name);
void attribute_remove_string(LLVMValueRef function, const char *name);
// Gives `to` the CPU, features and unwind tables that `from` is compiled with.
void attributes_copy_target(LLVMValueRef from, LLVMValueRef to);
// The type of a function's parameter that is passed as a copy in memory; null for any other.
LLVMTypeRef parameter_copied_type(LLVMValueRef function, unsigned position);

#endif
