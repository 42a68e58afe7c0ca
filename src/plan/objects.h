// The objects that pointers are derived from.
#ifndef PLAN_OBJECTS_H
#define PLAN_OBJECTS_H

#include "plan/facts.h"

// The object behind the site's pointer or source. Null if it has none, or no single one.
LLVMValueRef site_object(const Site *site, ObjectSlot slot);
// The address space of the site's pointer or source. For a generic pointer on a GPU, that of its
// object, where that can be told.
unsigned site_address_space(const Site *site, ObjectSlot slot);
// One of INSTRUMENTOR_BASE_*.
int object_kind(LLVMValueRef object);
// What filters see as site.object.
const char *object_category(LLVMValueRef object);

#endif
