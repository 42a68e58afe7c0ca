// The objects that pointers are derived from.
#ifndef PLAN_OBJECTS_H
#define PLAN_OBJECTS_H

#include "ir/llvm.h"
#include "support/map.h"

// The answers so far, for one function.
typedef struct {
  Map stripped, origins;
} Objects;

// The pointer that `value` is directly an offset or another view of, or null.
LLVMValueRef pointer_parent(LLVMValueRef value);
// What `pointer` is derived from, also through PHIs and selects that have no other choice.
LLVMValueRef underlying_object(Objects *objects, LLVMValueRef pointer);
void objects_finish(Objects *objects);
// One of INSTRUMENTOR_BASE_*.
int object_kind(LLVMValueRef object);
// What filters see as site.object.
const char *object_category(LLVMValueRef object);

#endif
