// The tag of a small struct or array in registers is an array, with a word for each member. Any
// other tag is one word.
#ifndef EMIT_TAG_PARTS_H
#define EMIT_TAG_PARTS_H

#include "emit/emitter.h"

enum { MOST_TAG_PARTS = 4 };

// Of the tag of a value of this type. A tag's own type has as many parts.
unsigned tag_part_count(LLVMTypeRef type);
LLVMTypeRef tag_type(const Emitter *emitter, LLVMTypeRef type);

// A tag of one word is each of its parts.
LLVMValueRef tag_part(Emitter *emitter, LLVMValueRef tag, unsigned part);
LLVMValueRef tag_with_part(Emitter *emitter, LLVMValueRef tag, unsigned part, LLVMValueRef word);
// The first of two words that is not 0.
LLVMValueRef tag_either(Emitter *emitter, LLVMValueRef first, LLVMValueRef second);
// The tag for a value of this type. One word goes to each part, and the first part that is not 0
// stands for all.
LLVMValueRef tag_convert(Emitter *emitter, LLVMValueRef tag, LLVMTypeRef type);

#endif
