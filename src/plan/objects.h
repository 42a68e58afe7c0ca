// The objects that pointers are derived from.
#ifndef PLAN_OBJECTS_H
#define PLAN_OBJECTS_H

#include "ir/llvm.h"
#include "support/map.h"

// What `pointer` is an offset or another view of. `known` keeps the answers so far.
LLVMValueRef underlying_object(Map *known, LLVMValueRef pointer);
// One of INSTRUMENTOR_BASE_*.
int object_kind(LLVMValueRef object);
// What filters see as site.object.
const char *object_category(LLVMValueRef object);

#endif
