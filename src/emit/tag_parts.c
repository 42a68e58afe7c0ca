#include "emit/tag_parts.h"

unsigned tag_part_count(LLVMTypeRef type) {
  uint64_t count = type_is(type, LLVMStructTypeKind)  ? LLVMCountStructElementTypes(type)
                   : type_is(type, LLVMArrayTypeKind) ? LLVMGetArrayLength2(type)
                                                      : 1;
  return count && count <= MOST_TAG_PARTS ? (unsigned)count : 1;
}

LLVMTypeRef tag_type(const Emitter *emitter, LLVMTypeRef type) {
  unsigned count = tag_part_count(type);
  return count == 1 ? emitter->i64 : LLVMArrayType2(emitter->i64, count);
}

LLVMValueRef tag_part(Emitter *emitter, LLVMValueRef tag, unsigned part) {
  return LLVMTypeOf(tag) == emitter->i64 ? tag
                                         : LLVMBuildExtractValue(emitter->builder, tag, part, "");
}

LLVMValueRef tag_with_part(Emitter *emitter, LLVMValueRef tag, unsigned part, LLVMValueRef word) {
  return LLVMTypeOf(tag) == emitter->i64
             ? word
             : LLVMBuildInsertValue(emitter->builder, tag, word, part, "");
}

LLVMValueRef tag_either(Emitter *emitter, LLVMValueRef first, LLVMValueRef second) {
  if (LLVMIsNull(first) || LLVMIsNull(second))
    return LLVMIsNull(first) ? second : first;
  return LLVMBuildSelect(emitter->builder, LLVMBuildIsNull(emitter->builder, first, ""), second,
                         first, "");
}

LLVMValueRef tag_convert(Emitter *emitter, LLVMValueRef tag, LLVMTypeRef type) {
  if (LLVMTypeOf(tag) == tag_type(emitter, type))
    return tag;
  LLVMValueRef word = LLVMConstNull(emitter->i64),
               converted = LLVMConstNull(tag_type(emitter, type));
  for (unsigned i = tag_part_count(LLVMTypeOf(tag)); i-- > 0;)
    word = tag_either(emitter, tag_part(emitter, tag, i), word);
  for (unsigned i = 0; i < tag_part_count(type); i++)
    converted = tag_with_part(emitter, converted, i, word);
  return converted;
}
