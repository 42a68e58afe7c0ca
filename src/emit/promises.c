#include "emit/promises.h"

#include "ir/flags.h"
#include "ir/instructions.h"

// Any hook may touch any memory, keep a pointer, synchronise, free, or never return.
#define EFFECT_ATTRIBUTES                                                                          \
  "memory speculatable willreturn nosync nofree nocallback readonly readnone writeonly captures "  \
  "nocapture returned initializes"
// A replaced value may be anything.
#define VALUE_ATTRIBUTES "range nonnull nofpclass dereferenceable dereferenceable_or_null"
#define VALUE_METADATA                                                                             \
  "range nonnull nofpclass align dereferenceable dereferenceable_or_null invariant.load callees "  \
  "noalias.addrspace"

static void mark_attributes(Promises *promises, const char *list) {
  Strings names = strings_split(list, " ");
  FOR_EACH (name, &names)
    promises->is_stale[attribute_kind(*name)] = true;
  strings_finish(&names);
}

static void mark_metadata(Promises *promises, LLVMContextRef context, const char *list) {
  Strings names = strings_split(list, " ");
  FOR_EACH (name, &names)
    vector_push(&promises->stale_metadata,
                LLVMGetMDKindIDInContext(context, *name, (unsigned)strlen(*name)));
  strings_finish(&names);
}

static bool is_stale(const Promises *promises, LLVMAttributeRef attribute) {
  if (!LLVMIsStringAttribute(attribute))
    return promises->is_stale[LLVMGetEnumAttributeKind(attribute)];
  // These say that nothing below needs the work-item id, the hostcall buffer and so on.
  unsigned length;
  const char *name = LLVMGetStringAttributeKind(attribute, &length);
  return string_starts_with(name, "amdgpu-no-") || string_equals(name, "amdgpu-agpr-alloc");
}

static void withdraw_attributes(Promises *promises, LLVMValueRef holder, LLVMAttributeIndex first) {
  LLVMAttributeIndex end = ON_PARAMETER(attributes_parameter_count(holder));
  for (LLVMAttributeIndex index = first; index != end; index++) {
    attributes_list(holder, index, &promises->scratch);
    FOR_EACH (attribute, &promises->scratch)
      if (is_stale(promises, *attribute))
        attributes_detach(holder, index, *attribute);
  }
}

void promises_withdraw_from_function(Promises *promises, LLVMValueRef function) {
  if (!LLVMGetIntrinsicID(function))
    withdraw_attributes(promises, function, ON_FUNCTION);
}

static void withdraw_from_call(Promises *promises, LLVMValueRef call) {
  // The effects of intrinsics and inline assembly stay what they were.
  if (!*called_intrinsic(call) && !LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
    withdraw_attributes(promises, call, ON_FUNCTION);
  else if (promises->values_are_replaced)
    withdraw_attributes(promises, call, ON_RESULT);
}

void promises_withdraw_from_instruction(Promises *promises, LLVMValueRef instruction) {
  bool is_call = instruction_is_call(instruction);
  if (is_call)
    withdraw_from_call(promises, instruction);
  if (!promises->values_are_replaced)
    return;
  if ((is_call || LLVMIsALoadInst(instruction)) && LLVMHasMetadata(instruction))
    FOR_EACH (kind, &promises->stale_metadata)
      LLVMSetMetadata(instruction, *kind, NULL);
  if (is_call && string_equals(called_intrinsic(instruction), "llvm.assume"))
    LLVMInstructionEraseFromParent(instruction);
  else
    instruction_drop_poison_flags(promises->builder, instruction);
}

void promises_init(Promises *promises, LLVMContextRef context, bool values_are_replaced) {
  *promises = (Promises){.builder = LLVMCreateBuilderInContext(context),
                         .values_are_replaced = values_are_replaced,
                         .is_stale = allocate(LLVMGetLastEnumAttributeKind() + 1, sizeof(bool))};
  mark_attributes(promises, EFFECT_ATTRIBUTES);
  if (values_are_replaced) {
    mark_attributes(promises, VALUE_ATTRIBUTES);
    mark_metadata(promises, context, VALUE_METADATA);
  }
}

void promises_finish(Promises *promises) {
  LLVMDisposeBuilder(promises->builder);
  free(promises->is_stale);
  vector_finish(&promises->stale_metadata);
  vector_finish(&promises->scratch);
}
