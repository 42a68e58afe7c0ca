#include "rewrite/promises.h"

#include "ir/attributes.h"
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

typedef struct {
  Emitter *emitter;
  // Indexed by attribute kind.
  bool *is_stale;
  VECTOR(unsigned) stale_metadata;
  Attributes scratch;
} Sweep;

static void mark_attributes(Sweep *sweep, const char *list) {
  Strings names = strings_split(list, " ");
  FOR_EACH (name, &names)
    sweep->is_stale[attribute_kind(*name)] = true;
  strings_finish(&names);
}

static void mark_metadata(Sweep *sweep, const char *list) {
  Strings names = strings_split(list, " ");
  FOR_EACH (name, &names)
    vector_push(&sweep->stale_metadata,
                LLVMGetMDKindIDInContext(sweep->emitter->context, *name, (unsigned)strlen(*name)));
  strings_finish(&names);
}

static bool is_stale(const Sweep *sweep, LLVMAttributeRef attribute) {
  if (!LLVMIsStringAttribute(attribute))
    return sweep->is_stale[LLVMGetEnumAttributeKind(attribute)];
  // These say that nothing below needs the work-item id, the hostcall buffer and so on.
  unsigned length;
  const char *name = LLVMGetStringAttributeKind(attribute, &length);
  return string_starts_with(name, "amdgpu-no-") || string_equals(name, "amdgpu-agpr-alloc");
}

static void sweep_attributes(Sweep *sweep, LLVMValueRef holder, LLVMAttributeIndex first) {
  LLVMAttributeIndex end = ON_PARAMETER(attributes_parameter_count(holder));
  for (LLVMAttributeIndex index = first; index != end; index++) {
    attributes_list(holder, index, &sweep->scratch);
    FOR_EACH (attribute, &sweep->scratch)
      if (is_stale(sweep, *attribute))
        attributes_detach(holder, index, *attribute);
  }
}

static void sweep_call(Sweep *sweep, LLVMValueRef call) {
  LLVMValueRef callee = LLVMGetCalledValue(call);
  if (map_get(&sweep->emitter->hook_functions, callee) || LLVMIsAInlineAsm(callee))
    return;
  const char *intrinsic = called_intrinsic(call);
  if (!*intrinsic)
    sweep_attributes(sweep, call, ON_FUNCTION);
  else if (sweep->emitter->has_replaced && string_equals(intrinsic, "llvm.assume"))
    LLVMInstructionEraseFromParent(call);
  else if (sweep->emitter->has_replaced)
    sweep_attributes(sweep, call, ON_RESULT);
}

static void sweep_instruction(Sweep *sweep, LLVMValueRef instruction) {
  bool is_call = instruction_is_call(instruction);
  if ((is_call || LLVMIsALoadInst(instruction)) && LLVMHasMetadata(instruction))
    FOR_EACH (kind, &sweep->stale_metadata)
      LLVMSetMetadata(instruction, *kind, NULL);
  if (is_call)
    sweep_call(sweep, instruction);
  else if (sweep->emitter->has_replaced)
    instruction_drop_poison_flags(sweep->emitter->builder, instruction);
}

void promises_withdraw(Emitter *emitter) {
  Sweep sweep = {.emitter = emitter,
                 .is_stale = allocate(LLVMGetLastEnumAttributeKind() + 1, sizeof(bool))};
  mark_attributes(&sweep, EFFECT_ATTRIBUTES);
  if (emitter->has_replaced) {
    mark_attributes(&sweep, VALUE_ATTRIBUTES);
    mark_metadata(&sweep, VALUE_METADATA);
  }
  FOR_EACH_FUNCTION (function, emitter->module) {
    if (!LLVMGetIntrinsicID(function))
      sweep_attributes(&sweep, function, ON_FUNCTION);
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (instruction, block)
        sweep_instruction(&sweep, instruction);
  }
  free(sweep.is_stale);
  vector_finish(&sweep.stale_metadata);
  vector_finish(&sweep.scratch);
}
