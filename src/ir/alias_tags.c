#include "ir/alias_tags.h"

#include "ir/locations.h"

// A tag is a base type, the accessed type and an offset. A type is a name and its parent.
enum { ACCESSED_TYPE = 1, TYPE_NAME = 0, TYPE_PARENT = 1 };

static unsigned tag_kind(LLVMContextRef context) {
  return LLVMGetMDKindIDInContext(context, "tbaa", strlen("tbaa"));
}

static LLVMValueRef find_tag(LLVMModuleRef module) {
  unsigned kind = tag_kind(LLVMGetModuleContext(module));
  FOR_EACH_FUNCTION (function, module)
    FOR_EACH_BLOCK (block, function)
      FOR_EACH_INSTRUCTION (instruction, block)
        if (LLVMGetMetadata(instruction, kind))
          return LLVMGetMetadata(instruction, kind);
  return NULL;
}

// Null for the root, and in the newer format, whose types start with their parent.
static LLVMValueRef parent_of(LLVMValueRef type) {
  LLVMValueRef name = metadata_operand(type, TYPE_NAME);
  return name && LLVMIsAMDString(name) ? metadata_operand(type, TYPE_PARENT) : NULL;
}

static LLVMMetadataRef text_of(LLVMContextRef context, const char *text) {
  return LLVMMDStringInContext2(context, text, strlen(text));
}

LLVMMetadataRef alias_widest_type(LLVMModuleRef module) {
  LLVMValueRef tag = find_tag(module), widest = NULL;
  for (LLVMValueRef type = tag ? metadata_operand(tag, ACCESSED_TYPE) : NULL;
       type && parent_of(type); type = parent_of(type))
    widest = type;
  LLVMContextRef context = LLVMGetModuleContext(module);
  return widest ? LLVMValueAsMetadata(widest)
                : LLVMMDNodeInContext2(context,
                                       (LLVMMetadataRef[]){text_of(context, "instrumentor")}, 1);
}

LLVMValueRef alias_tag_create(LLVMContextRef context, LLVMMetadataRef parent, const char *name) {
  LLVMMetadataRef zero = LLVMValueAsMetadata(LLVMConstNull(LLVMInt64TypeInContext(context)));
  LLVMMetadataRef type =
      LLVMMDNodeInContext2(context, (LLVMMetadataRef[]){text_of(context, name), parent, zero}, 3);
  return LLVMMetadataAsValue(
      context, LLVMMDNodeInContext2(context, (LLVMMetadataRef[]){type, type, zero}, 3));
}

void alias_tag_set(LLVMValueRef access, LLVMValueRef tag) {
  LLVMSetMetadata(access, tag_kind(ir_context_of(access)), tag);
}
