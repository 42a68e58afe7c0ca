#include "ir/attributes.h"

unsigned attribute_kind(const char *name) {
  return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

static bool has_kind(LLVMValueRef holder, LLVMAttributeIndex index, unsigned kind) {
  if (LLVMIsAFunction(holder))
    return LLVMGetEnumAttributeAtIndex(holder, index, kind);
  LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(holder));
  return LLVMGetCallSiteEnumAttribute(holder, index, kind) ||
         (callee && has_kind(callee, index, kind));
}

bool attribute_is_set(LLVMValueRef holder, LLVMAttributeIndex index, const char *name) {
  return has_kind(holder, index, attribute_kind(name));
}

static LLVMAttributeRef attribute_named(LLVMValueRef holder, const char *name) {
  return LLVMCreateEnumAttribute(ir_context_of(holder), attribute_kind(name), 0);
}

void attribute_add(LLVMValueRef holder, LLVMAttributeIndex index, const char *name) {
  attributes_attach(holder, index, attribute_named(holder, name));
}

void attribute_remove(LLVMValueRef holder, LLVMAttributeIndex index, const char *name) {
  attributes_detach(holder, index, attribute_named(holder, name));
}

void attributes_list(LLVMValueRef holder, LLVMAttributeIndex index, Attributes *list) {
  bool is_function = LLVMIsAFunction(holder);
  list->count = is_function ? LLVMGetAttributeCountAtIndex(holder, index)
                            : LLVMGetCallSiteAttributeCount(holder, index);
  if (!list->count)
    return;
  if (list->count > list->capacity) {
    list->capacity = list->count;
    list->items = reallocate(list->items, list->capacity, sizeof *list->items);
  }
  (is_function ? LLVMGetAttributesAtIndex : LLVMGetCallSiteAttributes)(holder, index, list->items);
}

void attributes_attach(LLVMValueRef holder, LLVMAttributeIndex index, LLVMAttributeRef attribute) {
  (LLVMIsAFunction(holder) ? LLVMAddAttributeAtIndex : LLVMAddCallSiteAttribute)(holder, index,
                                                                                 attribute);
}

void attributes_detach(LLVMValueRef holder, LLVMAttributeIndex index, LLVMAttributeRef attribute) {
  bool is_function = LLVMIsAFunction(holder);
  if (LLVMIsStringAttribute(attribute)) {
    unsigned length;
    const char *name = LLVMGetStringAttributeKind(attribute, &length);
    (is_function ? LLVMRemoveStringAttributeAtIndex
                 : LLVMRemoveCallSiteStringAttribute)(holder, index, name, length);
  } else {
    (is_function ? LLVMRemoveEnumAttributeAtIndex : LLVMRemoveCallSiteEnumAttribute)(
        holder, index, LLVMGetEnumAttributeKind(attribute));
  }
}

unsigned attributes_parameter_count(LLVMValueRef holder) {
  return LLVMIsAFunction(holder) ? LLVMCountParams(holder) : LLVMGetNumArgOperands(holder);
}

void attributes_copy_all(LLVMValueRef from, LLVMValueRef to) {
  Attributes list = {0};
  // The function's index is the largest, so counting up from it wraps to the result's.
  LLVMAttributeIndex end = ON_PARAMETER(attributes_parameter_count(from));
  for (LLVMAttributeIndex index = ON_FUNCTION; index != end; index++) {
    attributes_list(from, index, &list);
    FOR_EACH (attribute, &list)
      attributes_attach(to, index, *attribute);
  }
  vector_finish(&list);
}

static LLVMAttributeRef find_string(LLVMValueRef function, const char *name) {
  return LLVMGetStringAttributeAtIndex(function, ON_FUNCTION, name, (unsigned)strlen(name));
}

const char *attribute_string(LLVMValueRef function, const char *name) {
  LLVMAttributeRef attribute = find_string(function, name);
  if (!attribute)
    return NULL;
  unsigned length;
  const char *value = LLVMGetStringAttributeValue(attribute, &length);
  return length ? value : "";
}

void attribute_remove_string(LLVMValueRef function, const char *name) {
  LLVMRemoveStringAttributeAtIndex(function, ON_FUNCTION, name, (unsigned)strlen(name));
}

void attributes_copy_target(LLVMValueRef from, LLVMValueRef to) {
  LLVMAttributeRef copied[] = {
      find_string(from, "target-cpu"),
      find_string(from, "target-features"),
      LLVMGetEnumAttributeAtIndex(from, ON_FUNCTION, attribute_kind("uwtable")),
  };
  FOR_EACH_IN_ARRAY (attribute, copied)
    if (*attribute)
      attributes_attach(to, ON_FUNCTION, *attribute);
}

LLVMTypeRef parameter_copied_type(LLVMValueRef function, unsigned position) {
  LLVMAttributeRef copied =
      LLVMGetEnumAttributeAtIndex(function, ON_PARAMETER(position), attribute_kind("byval"));
  return copied ? LLVMGetTypeAttributeValue(copied) : NULL;
}
