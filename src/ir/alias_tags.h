// The tags of type-based alias analysis.
#ifndef IR_ALIAS_TAGS_H
#define IR_ALIAS_TAGS_H

#include "ir/llvm.h"

// The type that all others of the module are part of, such as C's `char`. If its accesses have no
// tags, this is a new one.
LLVMMetadataRef alias_widest_type(LLVMModuleRef module);
// The tag of a type of our own, which aliases only itself and `parent`.
LLVMValueRef alias_tag_create(LLVMContextRef context, LLVMMetadataRef parent, const char *name);
void alias_tag_set(LLVMValueRef access, LLVMValueRef tag);

#endif
